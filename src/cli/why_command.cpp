#include <unistd.h>

#include "analysis/needs.h"
#include "analysis/why/path_stacks.h"
#include "base/error.h"
#include "base/messages.h"
#include "cli/output_file.h"
#include "cli/pager.h"
#include "cli/reading.h"
#include "render/flame.h"
#include "render/folded.h"
#include "render/why.h"

namespace dwell {
namespace {

std::string format_of(const Arguments& arguments) {
  if (arguments.has("--format")) return *arguments.text("--format");
  const std::optional<std::string> path = arguments.text("--output");
  if (!path || *path == "-") return "text";
  for (const char* format : {"svg", "json", "folded"}) {
    if (path->ends_with(std::string(".") + format)) return format;
  }
  throw UsageError("cannot tell from its name what to write to " + *path,
                   "-o why.svg, or add --format");
}

std::string path_svg(const Profile& profile, const why::Answer& answer,
                     const std::string& filters) {
  const CallTree tree = build_call_tree(
      profile,
      {.root = TreeOptions::Root::thread, .by_name = true, .most_nodes = kMostFlameFrames});
  return flame_svg(
      profile, tree,
      {.title = answer.target.empty() ? answer.file : answer.target,
       .subtitle = headline(profile, answer) + (filters.empty() ? "" : "; " + filters)});
}

int run_why(const Arguments& arguments) {
  const std::string format = format_of(arguments);
  const bool slowest = arguments.has("--slowest");
  Arguments filters = arguments;
  if (slowest) filters.values.erase("--intervals");
  const Reading reading = open_reading(filters);
  const Recording& recording = reading.recording;
  need_wakers(recording, "why");
  const std::string path = arguments.text("--output").value_or("-");
  ResultFile output(path);

  Profile profile(recording, Detail::function, /*find_idle=*/false);
  const why::Answer answer = slowest ? why::explain_slowest(recording, profile, reading.selection,
                                                            arguments.text("--intervals"))
                                     : why::explain(recording, profile, reading.selection);
  if (answer.group.path.total == 0) explain_emptiness(reading);
  if (format == "text") {
    Page page(output.is_stdout() ? terminal_of(STDOUT_FILENO) : Terminal{});
    write_answer(profile, answer, reading.filters, page);
    output.is_stdout() ? page_to_stdout(page.text()) : output.write(page.text());
  } else if (format == "json") {
    output.write(answer_json(profile, answer));
  } else {
    const auto stacks = put_into(profile, answer.group.path);
    if (format == "svg") output.write(path_svg(profile, answer, reading.filters));
    if (format == "folded")
      write_folded(profile, [&](std::string_view text) { output.write(text); });
  }
  output.finish();
  if (!output.is_stdout()) say("wrote " + path + (format == "svg" ? "; open it in a browser" : ""));
  return 0;
}

}  // namespace

Command why_command() {
  return {
      .name = "why",
      .summary = "Follow a thread's waits to what caused them",
      .description =
          "Finds the critical path: each wait is replaced by what its waker did meanwhile, across "
          "threads and processes, down to code, a disk, the network, a timer, a CPU limit or a "
          "lack of CPUs. A missing link is shown as unknown, with its reason.\n\n"
          "The filters choose where the path starts, by default in the main thread, or in the "
          "busiest if that one merely waits for work; it may lead through any other. It needs the "
          "bpf backend, and is exact with record --trace.",
      .options = reading_options(
          {{"--slowest", "",
            "Set the slowest intervals beside the median ones. They are the rows of --intervals, "
            "or else a thread's busy periods between two waits for work."},
           {"-o,--output", "OUT", "Write to this file; OUT.svg is a flame graph of the path."},
           {"--format",
            "FORMAT",
            "Write text (the default), json, folded stacks or svg.",
            {"text", "json", "folded", "svg"}}}),
      .examples = {{"dwell why", "Explain the main thread's time."},
                   {"dwell why --state sleeping --no-kernel -o why.svg",
                    "Draw what lies behind its sleeps."},
                   {"dwell why --slowest", "Name what sets the slowest requests apart."},
                   {"dwell why --slowest --intervals 'SELECT thread_id, ts, dur FROM waits'",
                    "Do the same for intervals of your own."}},
      .run = run_why,
  };
}

}  // namespace dwell
