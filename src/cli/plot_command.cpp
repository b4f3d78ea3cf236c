#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "analysis/row_filter.h"
#include "analysis/user_query.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "cli/user_files.h"
#include "render/numbers.h"
#include "render/query_plot.h"

namespace dwell {
namespace {

// A lone argument is the query, since FILE has a default.
std::string take_query(Arguments& arguments) {
  std::string query = arguments.text("QUERY").value_or("");
  if (const auto word = arguments.text("FILE"); word && !arguments.has("QUERY") &&
                                                !word->ends_with(".dwell") &&
                                                access(word->c_str(), F_OK) != 0) {
    query = *word;
    arguments.values.erase("FILE");
  }
  if (query == "-") {
    if (arguments.text("FILE") == "-") {
      throw UsageError("the file and the query cannot both come from standard input",
                       "dwell plot - QUERY -o plot.svg");
    }
    const std::optional<std::string> script = read_all(STDIN_FILENO);
    if (!script) throw Error("cannot read a query from standard input: " + errno_text(errno));
    query = plain_text(*script);
  }
  if (trim(query).empty()) {
    throw UsageError("no query given", "dwell plot FILE 'SELECT ts, dur FROM waits' -o plot.svg");
  }
  return query;
}

PlotChoices choices_of(const Arguments& arguments) {
  return {.kind = arguments.text("--kind"),
          .x = arguments.text("--x"),
          .ys = arguments.all("--y"),
          .series = arguments.text("--series"),
          .weight = arguments.text("--weight"),
          .x_unit = arguments.text("--x-unit"),
          .y_unit = arguments.text("--y-unit"),
          .log = arguments.text("--log"),
          .title = arguments.text("--title"),
          .x_label = arguments.text("--x-label"),
          .y_label = arguments.text("--y-label")};
}

int run(Arguments arguments) {
  const std::string query = take_query(arguments);
  const std::string path = plot_path(arguments).value_or("plot.svg");
  const Reading reading = open_reading(arguments);
  const Recording& recording = reading.recording;
  select_trace_rows(recording, reading.selection);
  auto [plot, columns, rows] = plot_of_query(recording, query, choices_of(arguments));
  if (plot.panels[0].kind >= PlotKind::histogram && !columns.weight) warn_if_unweighted(query);
  plot.subtitle =
      fmt::format("{}: {}{}", recording.meta("target").value_or(recording.path()),
                  counted(rows, "row"), reading.filters.empty() ? "" : "; " + reading.filters);
  write_plot(plot, path);
  return 0;
}

}  // namespace

Command plot_command() {
  return {
      .name = "plot",
      .summary = "Plot a query",
      .description =
          "The column ts, or else the first with numbers, is x, and the other numbers are y. A "
          "column of text splits the rows into series. A single column gives a histogram, in which "
          "a row counts for its column count, if it has one.\n\n"
          "Names give the units: ts and *_ts are times, dur and *_ns durations; bytes, *_per_s and "
          "*_percent are known too. Millions of rows are reduced to the picture's resolution, and "
          "every outlier stays in sight.",
      .options = reading_options(
          {{"QUERY", "", "One SELECT, or - to read it from standard input."},
           {"-o,--output", "OUT",
            "A .svg, .png or .tsv file, or - for TSV on standard output. Default: plot.svg."},
           {"--kind", "KIND", "Draw a line, step, cumulative, scatter, histogram or heat-map.",
            plot_kind_names()},
           {"--x", "COLUMN", "The column for x."},
           {"--y", "COLUMN", "A column for y. May be repeated.", {}, true},
           {"--series", "COLUMN", "The column that splits the rows into series, or none."},
           {"--weight", "COLUMN", "What a row counts for in a histogram or a heat map."},
           {"--x-unit", "UNIT",
            "One of time and duration (both in nanoseconds), bytes, byte-rate, rate, count, "
            "percent and none.",
            plot_unit_names()},
           {"--y-unit", "UNIT", "The same for y.", plot_unit_names()},
           {"--log",
            "AXES",
            "Make x, y, xy or none logarithmic. Default: durations and sizes that spread widely.",
            {"x", "y", "xy", "none"}},
           {"--title", "TEXT", "The plot's title."},
           {"--x-label", "TEXT", "The label of x. Default: the column's name."},
           {"--y-label", "TEXT", "The same for y."}}),
      .examples = {{"dwell plot recording.dwell 'SELECT ts, dur, state FROM waits' -o waits.svg",
                    "Show when the long waits happened."},
                   {"dwell plot 'SELECT ts, busy_cpus FROM cpu_busy' --kind step -o cpus.png",
                    "Show how many CPUs were busy in a trace."},
                   {"dwell plot 'SELECT ts, dur FROM syscalls' --kind heat-map -o calls.svg",
                    "Show how the length of system calls changed."},
                   {"dwell plot 'SELECT ts, bytes, op FROM block_io' --kind cumulative -o io.tsv",
                    "Give the bytes moved so far to gnuplot or R."}},
      .run = run,
  };
}

}  // namespace dwell
