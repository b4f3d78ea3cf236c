#include <unistd.h>

#include "base/error.h"
#include "cli/call_graph.h"
#include "cli/json_option.h"
#include "cli/output_file.h"
#include "cli/pager.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/json.h"
#include "render/report_text.h"
#include "web/report_page.h"

namespace dwell {
namespace {

ReportOptions::Shape shape_of(const CallGraphSettings& settings) {
  switch (settings.print_type) {
    case CallGraphSettings::PrintType::fractal: return ReportOptions::Shape::fractal;
    case CallGraphSettings::PrintType::flat: return ReportOptions::Shape::flat;
    case CallGraphSettings::PrintType::graph: break;
  }
  return ReportOptions::Shape::graph;
}

std::vector<GivenFilter> filters_to_pass_on(const Arguments& arguments) {
  std::vector<GivenFilter> filters;
  for (const char* option : {"--pid", "--tid", "--thread", "--from", "--to", "--intervals"}) {
    for (const std::string& value : arguments.all(option)) filters.push_back({option, value});
  }
  return filters;
}

int write_page(const Arguments& arguments, const std::string& path) {
  if (arguments.has("--format") ||
      !(path == "-" || path.ends_with(".html") || path.ends_with(".htm"))) {
    throw UsageError("-o writes the report as a web page, whose name ends in .html",
                     "-o report.html, or for text or JSON: dwell report > FILE");
  }
  const Reading reading = open_reading(arguments);
  ResultFile file(path);
  file.write(report_page(reading.recording, reading.selection, reading.filters));
  file.finish();
  return 0;
}

int run_report(const Arguments& arguments) {
  if (const auto path = arguments.text("--output")) return write_page(arguments, *path);
  const CallGraphSettings settings = call_graph_settings(arguments);
  const Reading reading = open_reading(arguments, Losses::listed);
  std::vector<Finding> findings;
  if (shown_event(reading.recording).is_wall()) {
    findings = find_findings(reading.recording, reading.selection, filters_to_pass_on(arguments));
  }
  const Profile profile(reading.recording, detail_of(settings), !arguments.has("--idle"));
  explain_gaps(reading, profile);
  const ReportOptions options{
      .shape = shape_of(settings),
      .from_callees = settings.order == CallGraphSettings::Order::callee,
      .threshold = settings.threshold,
      .limit = limit_of(settings),
      .exact_totals = !reading.selection.clips_time(),
      .filters = reading.filters,
  };
  Report report = make_report(reading.recording, profile, options);
  report.findings = std::move(findings);
  if (wants_json(arguments)) {
    write_stdout(report_json(profile, report));
    return 0;
  }
  Page page(terminal_of(STDOUT_FILENO));
  write_first_screen(profile, report, page);
  if (!arguments.has("--brief")) write_calls(profile, report, page);
  page_to_stdout(page.text());
  return 0;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Show where the wall time went",
      .description =
          "The first screen opens with the findings, if there are any: what cost the most time, "
          "and the command that digs in. Then come the time by state and the heaviest running and "
          "waiting stacks, "
          "each under the innermost function of the program's own. Threads that merely wait for "
          "work are folded into one line. A call tree with self and total time follows.\n\n"
          "Times are summed over threads, and percentages are of all the selected time. On a "
          "terminal a long report goes through $PAGER, or less.",
      .options = reading_options(
          {{"--brief", "", "Print only the first screen."},
           {"-o,--output", "OUT.html",
            "Write the overview and flame graph as one web page, which needs no server."},
           {"--idle", "", "Do not fold the threads that wait for work."},
           json_option()},
          {"--print-type", "--order", "--threshold", "--print-limit", "--sort-key"}),
      .examples = {{"dwell report", "Report on recording.dwell."},
                   {"dwell report -o report.html", "Make a page to attach to a bug report."},
                   {"dwell report --order callee --no-kernel",
                    "Start from the functions with the most self time."},
                   {"dwell report --state sleeping,blocked,iowait --min-wait 1ms",
                    "Show only waits, and set the short ones aside."},
                   {"dwell report --to 500ms --format json",
                    "Give the first half second to another program."}},
      .run = run_report,
  };
}

}  // namespace dwell
