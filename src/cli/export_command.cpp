#include "cli/call_graph.h"
#include "cli/output_file.h"
#include "cli/reading.h"
#include "render/folded.h"

namespace dwell {
namespace {

int run(const Arguments& arguments) {
  const CallGraphSettings settings = call_graph_settings(arguments);
  const Reading reading = open_reading(arguments);
  ResultFile output(arguments.text("--output").value_or("-"));
  const Profile profile(reading.recording, detail_of(settings), /*find_idle=*/false);
  explain_gaps(reading, profile);
  announce_event(reading.recording, profile.event());
  write_folded(profile, [&](std::string_view piece) { output.write(piece); });
  output.finish();
  return 0;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Write a recording in another tool's format",
      .description =
          "Writes folded stacks, which most flame graph tools read: one line for each distinct "
          "stack, as \"thread;root;...;leaf NANOSECONDS\". It holds all threads and states unless "
          "filtered. Kernel frames end in _[k].",
      .options = reading_options(
          {{"--format", "FORMAT", "The format. Default: folded.", {"folded"}},
           {"-o,--output", "OUT", "Write to this file instead of standard output."}},
          {"--sort-key"}),
      .examples = {{"dwell export --format folded -o all.folded", "Export all wall time."},
                   {"dwell export --format folded --state running --no-kernel",
                    "Print a plain CPU profile."}},
      .run = run,
  };
}

}  // namespace dwell
