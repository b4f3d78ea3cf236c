#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/messages.h"
#include "cli/call_graph.h"
#include "cli/output_file.h"
#include "cli/reading.h"
#include "render/folded.h"
#include "render/parquet.h"
#include "render/perfetto.h"
#include "render/pprof.h"
#include "render/weights.h"

namespace dwell {
namespace {

// The first ending of each format is the one that is suggested.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kEndings{{
    {".pb.gz", "pprof"},
    {".pprof", "pprof"},
    {".pprof.gz", "pprof"},
    {".prof", "pprof"},
    {".pftrace", "perfetto"},
    {".perfetto-trace", "perfetto"},
    {".perfetto", "perfetto"},
    {".parquet", "parquet"},
    {".pq", "parquet"},
}};

std::string format_of(const Arguments& arguments, std::string_view path) {
  if (const auto given = arguments.text("--format")) return *given;
  for (const auto& [ending, format] : kEndings) {
    if (path.ends_with(ending)) return std::string(format);
  }
  return arguments.has("--table") ? "parquet" : "folded";
}

void refuse_terminal(const std::string& format) {
  for (const auto& [ending, binary] : kEndings) {
    if (binary != format) continue;
    throw UsageError(format + " is binary, and standard output is a terminal",
                     "-o profile" + std::string(ending));
  }
}

void export_folded(const Reading& reading, Detail detail, const WriteBytes& write) {
  const Profile profile(reading.recording, detail, /*find_idle=*/false);
  explain_gaps(reading, profile);
  announce_event(reading.recording, profile.event());
  write_folded(profile, write);
}

void describe_samples(const Reading& reading) {
  if (reading.recording.query("FROM samples LIMIT 1").rows() == 0) explain_emptiness(reading);
  const std::vector<SampledEvent> events = exported_events(reading.recording, reading.selection);
  if (events.size() == 1) return announce_event(reading.recording, events[0]);
  std::vector<std::string> names;
  names.reserve(events.size());
  for (const SampledEvent& event : events) names.push_back(event.name);
  say("the export has the events " + with_separators(names) + "; --event chooses one");
}

int run_export(const Arguments& arguments) {
  const CallGraphSettings settings = call_graph_settings(arguments);
  const std::string path = arguments.text("--output").value_or("-");
  const std::string format = format_of(arguments, path);
  const std::optional<std::string> table = arguments.text("--table");
  if (table && format != "parquet") throw UsageError("--table is for Parquet", "--format parquet");
  ResultFile output(path);
  if (output.is_stdout() && isatty(STDOUT_FILENO) != 0) refuse_terminal(format);
  const Reading reading = open_reading(arguments);
  const WriteBytes write = [&](std::string_view piece) { output.write(piece); };

  if (format != "folded" && !table) describe_samples(reading);
  if (format == "folded") export_folded(reading, detail_of(settings), write);
  if (format == "pprof") write_pprof(reading.recording, reading.selection, write);
  if (format == "perfetto") write_perfetto(reading.recording, reading.selection, write);
  if (format == "parquet") write_parquet(reading.recording, reading.selection, table, write);
  output.finish();
  if (!output.is_stdout() && format != "folded") say("wrote " + path + " as " + format);
  return 0;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Write a recording in another tool's format",
      .description =
          "folded, which most flame graph tools read, has one line for each distinct stack: "
          "\"thread;root;...;leaf WEIGHT\", in nanoseconds for wall time. pprof has every event, "
          "with threads and states as labels. perfetto has threads' states, wake-ups and stacks "
          "over time. parquet has one row for each sample, with its thread and its stack.\n\n"
          "An export holds all threads and states unless filtered. Kernel frames end in _[k].",
      .options = reading_options(
          {{"--format",
            "FORMAT",
            "folded, pprof, perfetto or parquet. Default: by OUT's ending (.pb.gz, .pftrace, "
            ".parquet), else folded.",
            {"folded", "pprof", "perfetto", "parquet"}},
           {"-o,--output", "OUT", "Write to this file instead of standard output."},
           {"--table", "NAME", "For Parquet: write this table or view instead, such as waits."}},
          {"--sort-key"}),
      .examples = {{"dwell export --format folded --state running --no-kernel",
                    "Print a plain CPU profile."},
                   {"dwell export -o profile.pb.gz", "Export for go tool pprof."},
                   {"dwell export -o trace.pftrace", "Export for Perfetto's UI."},
                   {"dwell export --table waits -o waits.parquet", "Export the waits for pandas."}},
      .run = run_export,
  };
}

}  // namespace dwell
