#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "analysis/needs.h"
#include "analysis/row_filter.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/call_graph.h"
#include "cli/plot_columns.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "cli/user_files.h"
#include "cli/user_query.h"
#include "render/numbers.h"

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

// Runs the query once, since it may be dear or random, and keeps what is drawn in `plotted`.
void keep_rows(const Recording& recording, const std::string& query, const PlotColumns& columns) {
  const auto number = [](const PlotColumn& column) {
    return fmt::format("try_cast(#{} AS DOUBLE)", column.index + 1);
  };
  std::string list = number(columns.x) + " AS x";
  for (std::size_t i = 0; i < columns.ys.size(); ++i) {
    list += fmt::format(", {} AS y{}", number(columns.ys[i]), i);
  }
  if (columns.series) list += fmt::format(", #{} AS series", columns.series->index + 1);
  if (columns.weight) list += ", " + number(*columns.weight) + " AS weight";
  recording.query(fmt::format("CREATE TABLE plotted AS SELECT {} FROM query($1)", list), {query});
}

// A line suits values that are a function of x. The lengths of events are none.
PlotKind kind_for(const Recording& recording, const PlotColumns& columns) {
  if (columns.kind) return *columns.kind;
  if (columns.ys[0].name == "dur") return PlotKind::scatter;
  const Result repeats = recording.query(
      fmt::format("SELECT count(DISTINCT ({}, x)) < count(*) * 0.9 FROM (FROM plotted LIMIT 10000)",
                  columns.series ? "series" : "0"));
  return repeats.boolean(0, 0) ? PlotKind::scatter : PlotKind::line;
}

class PlotMaker {
 public:
  PlotMaker(const Recording& recording, const Arguments& arguments, const PlotColumns& columns)
      : recording_(recording),
        arguments_(arguments),
        columns_(columns),
        kind_(kind_for(recording, columns)) {
    plot_.x = axis("x", "x", columns.x);
  }

  Plot make() {
    if (columns_.ys.empty()) {
      const PlotColumn rows{.name = "count", .unit = Unit::count};
      add_panel("1", columns_.weight.value_or(rows));
    }
    for (std::size_t i = 0; i < columns_.ys.size(); ++i) {
      add_panel(fmt::format("y{}", i), columns_.ys[i]);
    }
    plot_.title = arguments_.text("--title").value_or(title());
    return std::move(plot_);
  }

 private:
  // Lengths and sizes that spread over decades would crowd at one end of a linear axis.
  bool suits_log(const std::string& value, Unit unit) const {
    if (unit != Unit::duration && unit != Unit::bytes) return false;
    if (kind_ < PlotKind::scatter || value == "1") return false;
    return recording_
        .query(fmt::format("SELECT min({0}) >= 0 AND max({0}) > 200 * min(if({0} > 0, {0}, NULL)) "
                           "FROM plotted",
                           value))
        .boolean(0, 0);
  }

  Axis axis(const std::string& which, const std::string& value, const PlotColumn& column) const {
    const std::optional<std::string> log = arguments_.text("--log");
    return {arguments_.text("--" + which + "-label").value_or(column.name), column.unit,
            log ? log->find(which) != std::string::npos : suits_log(value, column.unit)};
  }

  // Curves in one unit share a panel, where they can be compared.
  void add_panel(const std::string& value, const PlotColumn& column) {
    Panel panel = query_panel(recording_, fmt::format("SELECT *, {} AS y FROM plotted", value),
                              kind_, plot_.x, axis("y", value, column));
    if (columns_.weight) panel.grid.label = columns_.weight->name;
    Panel* last = plot_.panels.empty() ? nullptr : &plot_.panels.back();
    if (last == nullptr || columns_.series || column.unit == Unit::none ||
        last->y.unit != column.unit || last->y.log != panel.y.log || last->series.empty() ||
        panel.series.empty()) {
      plot_.panels.push_back(std::move(panel));
      names_.push_back(column.name);
      return;
    }
    if (last->series.size() == 1) last->series[0].name = names_.back();
    last->series.push_back({column.name, std::move(panel.series[0].points)});
    last->reduced = last->reduced || panel.reduced;
    names_.back() += ", " + column.name;
    last->y.label = arguments_.text("--y-label").value_or(names_.back());
  }

  std::string title() const {
    std::string values;
    for (const std::string& name : names_) values += (values.empty() ? "" : ", ") + name;
    return fmt::format("{}{} {} {}{}", kind_ == PlotKind::cumulative ? "cumulative " : "", values,
                       kind_ == PlotKind::histogram ? "by" : "over", columns_.x.name,
                       columns_.series ? ", for each " + columns_.series->name : "");
  }

  const Recording& recording_;
  const Arguments& arguments_;
  const PlotColumns& columns_;
  PlotKind kind_;
  Plot plot_;
  std::vector<std::string> names_;  // Of each panel's columns.
};

int run(Arguments arguments) {
  const std::string query = take_query(arguments);
  const std::string path = plot_path(arguments).value_or("plot.svg");
  const Reading reading = open_reading(arguments);
  const Recording& recording = reading.recording;
  select_trace_rows(recording, reading.selection);
  const PlotColumns columns = choose_plot_columns(describe_query(recording, query), arguments);
  keep_rows(recording, query, columns);
  Plot plot = PlotMaker(recording, arguments, columns).make();

  const auto is_empty = [](const Panel& p) { return p.series.empty() && p.grid.values.empty(); };
  const std::int64_t rows = recording.query("SELECT count(*) FROM plotted").integer(0, 0);
  if (std::all_of(plot.panels.begin(), plot.panels.end(), is_empty)) {
    if (rows == 0) explain_empty_query(recording, query);
    throw Error(rows == 0 ? "the query has no rows to plot"
                          : "no row of the query has a number in each plotted column",
                "dwell sql, to see what it gives");
  }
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
           {"--y-label", "TEXT", "The same for y."}},
          {}),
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
