// The fleet commands that write a file.
#include <unistd.h>

#include "base/messages.h"
#include "base/shell.h"
#include "cli/fleet/inquiry.h"
#include "cli/output_file.h"
#include "cli/standard_output.h"
#include "render/fleet/stacks.h"

namespace dwell {
namespace {

std::vector<Option> with_stack_options(std::vector<Option> own) {
  own.push_back(
      {"--by", "LABEL", "Begin each stack with this label's value. Default: executable."});
  own.push_back({"--no-idle", "", "Leave out the waits for work."});
  own.push_back({"--no-kernel", "", "Hide kernel frames."});
  return with_fleet_filters(std::move(own));
}

Json ask_for_stacks(Inquiry& inquiry, const Arguments& arguments) {
  inquiry.parameters["by"] = arguments.text("--by").value_or(upload::kExecutableLabel);
  inquiry.parameters["idle"] = arguments.has("--no-idle") ? "0" : "1";
  Json answer = inquiry.ask("stacks");
  if (answer["hosts"].integer() > 0 && answer["stacks"].items().empty())
    warn("no stack matches" + inquiry.captions().filters);
  if (answer["events"].items().size() > 1 && !arguments.has("--event")) {
    say("showing the event " + std::string(answer["event"].text()) + "; --event chooses another");
  }
  return answer;
}

int run_fleet_flame(const Arguments& arguments) {
  Inquiry inquiry(arguments);
  const bool json = arguments.text("--format") == "json";
  const std::string path =
      arguments.text("--output").value_or(json || stdout_is_redirected() ? "-" : "flame.svg");
  ResultFile output(path);
  const Json answer = ask_for_stacks(inquiry, arguments);
  const fleet::Captions& captions = inquiry.captions();
  output.write(
      json ? inquiry.body()
           : fleet::SummedStacks(answer, arguments.has("--no-kernel"))
                 .flame_svg({"Fleet" + captions.filters, fleet::describe_subject(answer, captions),
                             arguments.has("--inverted")}));
  output.finish();
  if (!output.is_stdout()) say("wrote " + path + (json ? "" : "; open it in a browser"));
  return 0;
}

int run_fleet_export(const Arguments& arguments) {
  Inquiry inquiry(arguments);
  const std::string path = arguments.text("--output").value_or("-");
  const bool looks_like_pprof = path.ends_with(".pb.gz") || path.ends_with(".pprof");
  const std::string format =
      arguments.text("--format").value_or(looks_like_pprof ? "pprof" : "folded");
  ResultFile output(path);
  if (format == "pprof" && output.is_stdout() && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("pprof is binary, and standard output is a terminal", "-o profile.pb.gz");
  }
  const fleet::SummedStacks stacks(ask_for_stacks(inquiry, arguments),
                                   arguments.has("--no-kernel"));
  const WriteBytes write = [&](std::string_view piece) { output.write(piece); };
  if (format == "json") write(inquiry.body());
  if (format == "folded") stacks.write_folded(write);
  if (format == "pprof") stacks.write_pprof(write);
  output.finish();
  return 0;
}

int run_flight(const Arguments& arguments) {
  const std::optional<std::string> id = arguments.text("ID");
  if (!id)
    throw UsageError("no wait is given", "an id from dwell fleet outliers or dwell fleet waits");
  const std::string bytes =
      upload::FleetClient(connection_of(arguments)).ask("flight", {{"wait", *id}});
  const std::string path = arguments.text("--output").value_or("stall-" + *id + ".dwell");
  ResultFile output(path);
  if (output.is_stdout() && isatty(STDOUT_FILENO) != 0)
    throw UsageError("a recording is binary", "-o stall.dwell");
  output.write(bytes);
  output.finish();
  if (!output.is_stdout()) say("wrote " + path + "; next: dwell why " + shell_word(path));
  return 0;
}

}  // namespace

Command fleet_flame_command() {
  return {
      .name = "fleet flame",
      .summary = "Draw a fleet's flame graph",
      .description =
          "Writes one self-contained SVG file, as flame does, of the stacks summed over all hosts.",
      .options = with_stack_options(
          {{"-o,--output", "OUT",
            "Where to write. Default: standard output if that is redirected, else flame.svg."},
           {"--inverted", "", "Start from the innermost functions."},
           {"--format",
            "FORMAT",
            "Write svg (the default), or the stacks as json.",
            {"svg", "json"}}}),
      .examples = {{"dwell fleet flame --min-wait 10ms --no-idle -o waits.svg",
                    "Draw the waits of 10 ms and more."}},
      .run = run_fleet_flame};
}

Command fleet_export_command() {
  return {.name = "fleet export",
          .summary = "Write a fleet's stacks in another tool's format",
          .description =
              "Writes every stack with its exact sum. Where a recording's export has the thread, "
              "this has the "
              "executable, or the label of --by.",
          .options = with_stack_options(
              {{"--format",
                "FORMAT",
                "folded, pprof or json. Default: pprof if OUT ends in .pb.gz, else folded.",
                {"folded", "pprof", "json"}},
               {"-o,--output", "OUT", "Write to this file instead of standard output."}}),
          .examples = {{"dwell fleet export --state running -o cpu.pb.gz",
                        "Export the fleet's CPU time for go tool pprof."}},
          .run = run_fleet_export};
}

Command fleet_flight_command() {
  return {.name = "fleet flight",
          .summary = "Download the flight recording of a stall",
          .description =
              "An agent with --last and --trigger attaches a recording to a stall. Every command "
              "that takes FILE reads it.",
          .options = with_server_options(
              {{"ID", "", "The wait's, as fleet outliers and fleet waits give it."},
               {"-o,--output", "FILE", "Where to write. Default: stall-ID.dwell."}}),
          .examples = {{"dwell fleet flight 5c0ffee15a1ad5e7 -o stall.dwell",
                        "Fetch one, for dwell why or dwell ui."}},
          .run = run_flight};
}

}  // namespace dwell
