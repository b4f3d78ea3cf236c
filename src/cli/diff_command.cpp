#include <fmt/core.h>
#include <unistd.h>

#include <cstdint>

#include "analysis/needs.h"
#include "base/error.h"
#include "base/messages.h"
#include "cli/call_graph.h"
#include "cli/json_option.h"
#include "cli/output_file.h"
#include "cli/pager.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/diff.h"

namespace dwell {
namespace {

Reading open_side(Arguments arguments, const std::string& side) {
  if (arguments.text("BEFORE") == "-" && arguments.text("AFTER") == "-") {
    throw UsageError("only one of the two can come from standard input",
                     "dwell diff <(ONE) <(OTHER)");
  }
  arguments.values["FILE"] = arguments.all(side);
  return open_reading(arguments);
}

void warn_if_unlike(const Reading& before, const Reading& after) {
  const Recording& first = before.recording;
  const Recording& second = after.recording;
  if (!is_imported(first) && !is_imported(second) && has_wakers(first) != has_wakers(second)) {
    warn("only one of the two was recorded by the bpf backend, so states and kernel frames differ",
         "record both in the same way, or add --no-kernel");
  }
  if (first.meta("min_wait_ns").value_or("0") != second.meta("min_wait_ns").value_or("0")) {
    warn("the two were recorded with different --min-wait, so one lacks some stacks of the other",
         "--min-wait with the larger of the two");
  }
  for (const Reading* side : {&before, &after}) {
    const std::string shown = shown_event(side->recording).condition();
    if (side->recording.query("FROM samples WHERE " + shown + " LIMIT 1").rows() == 0) {
      explain_emptiness(*side);
    }
  }
}

void write_flame(const Diff& diff, const std::string& filters, ResultFile& output) {
  FlameOptions options{
      .title = fmt::format("{} \u2192 {}", diff.before.path, diff.after.path),
      .subtitle =
          "A frame's coloured part is its change, and a stack is as wide as the larger of "
          "its two weights"};
  if (!diff.event.is_wall()) options.subtitle += "; event " + diff.event.name;
  if (diff.scale != 1) options.subtitle += fmt::format("; before is scaled by {:.3g}", diff.scale);
  if (diff.idle.before + diff.idle.after > 0) options.subtitle += "; without waits for work";
  if (!filters.empty()) options.subtitle += "; " + filters;
  output.write(diff_flame_svg(diff, options));
  output.finish();
}

int run_diff(const Arguments& arguments) {
  if (!arguments.has("AFTER")) {
    throw UsageError("diff needs two recordings", "dwell diff recording.dwell.old recording.dwell");
  }
  const std::optional<std::string> path = arguments.text("--output");
  if (path && (path->ends_with(".png") || path->ends_with(".tsv"))) {
    throw UsageError("a flame graph is written only as SVG", "-o diff.svg");
  }
  const bool json = wants_json(arguments);
  const long most = arguments.integer("--limit", 0, INT32_MAX).value_or(json ? INT32_MAX : 8);
  const Reading before = open_side(arguments, "BEFORE");
  const Reading after = open_side(arguments, "AFTER");
  warn_if_unlike(before, after);
  const Diff diff = compare_recordings(
      {before.recording, before.selection}, {after.recording, after.selection},
      {.normalize = arguments.has("--normalize"), .fold_idle = !arguments.has("--idle")});
  if (!other_events(after.recording, diff.event).empty()) {
    announce_event(after.recording, diff.event);
  }
  if (path) {
    ResultFile output(*path);
    write_flame(diff, after.filters, output);
    if (output.is_stdout()) return 0;
    say("wrote " + *path + "; open it in a browser");
  }
  if (json) {
    write_stdout(diff_json(diff, most));
  } else {
    page_to_stdout(diff_text(diff, most, after.filters, terminal_of(STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace

Command diff_command() {
  std::vector<Option> options{
      {"BEFORE", "", "The recording to compare with."},
      {"AFTER", "", "The newer one."},
      {"--normalize", "",
       "Scale BEFORE to the duration of AFTER, or to its total if there is none."},
      {"-o,--output", "OUT", "Draw a differential flame graph, as SVG."},
      {"--top,--limit", "N", "List this many functions and stacks. Default: 8, and all in JSON."},
      {"--idle", "", "Do not leave out the waits for work."},
      json_option()};
  return {
      .name = "diff",
      .summary = "Compare two recordings",
      .description =
          "Shows the change in wall time by state, by the innermost function of the program's own, "
          "and by stack. A difference that sampling alone could have caused is marked with ~ and "
          "listed last.\n\n"
          "Compare two runs of the same work as they are. For a service that was recorded for "
          "different lengths of time, add --normalize. The filters apply to both recordings.",
      .options = with_filters(std::move(options)),
      .examples = {{"dwell diff recording.dwell.old recording.dwell",
                    "Compare the last two recordings."},
                   {"dwell diff good.dwell bad.dwell --normalize -o diff.svg",
                    "Compare recordings of different lengths, and draw the change."},
                   {"dwell diff good.dwell bad.dwell --state running --format json",
                    "Give the change in CPU time to another program."}},
      .run = run_diff,
  };
}

}  // namespace dwell
