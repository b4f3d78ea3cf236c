#include "render/query_plot.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/user_query.h"
#include "base/error.h"

namespace dwell {
namespace {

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
  PlotMaker(const Recording& recording, const PlotChoices& choices, const PlotColumns& columns)
      : recording_(recording),
        choices_(choices),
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
    plot_.title = choices_.title.value_or(title());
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
    const std::optional<std::string>& log = choices_.log;
    return {(which == "x" ? choices_.x_label : choices_.y_label).value_or(column.name), column.unit,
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
    last->y.label = choices_.y_label.value_or(names_.back());
  }

  std::string title() const {
    std::string values;
    for (const std::string& name : names_) values += (values.empty() ? "" : ", ") + name;
    return fmt::format("{}{} {} {}{}", kind_ == PlotKind::cumulative ? "cumulative " : "", values,
                       kind_ == PlotKind::histogram ? "by" : "over", columns_.x.name,
                       columns_.series ? ", for each " + columns_.series->name : "");
  }

  const Recording& recording_;
  const PlotChoices& choices_;
  const PlotColumns& columns_;
  PlotKind kind_;
  Plot plot_;
  std::vector<std::string> names_;  // Of each panel's columns.
};

}  // namespace

QueryPlot plot_of_query(const Recording& recording, const std::string& query,
                        const PlotChoices& choices) {
  PlotColumns columns = choose_plot_columns(describe_query(recording, query), choices);
  keep_rows(recording, query, columns);
  Plot plot = PlotMaker(recording, choices, columns).make();

  const auto is_empty = [](const Panel& p) { return p.series.empty() && p.grid.values.empty(); };
  const std::int64_t rows = recording.query("SELECT count(*) FROM plotted").integer(0, 0);
  if (std::all_of(plot.panels.begin(), plot.panels.end(), is_empty)) {
    if (rows == 0) explain_empty_query(recording, query);
    throw Error(rows == 0 ? "the query has no rows to plot"
                          : "no row of the query has a number in each plotted column",
                "dwell sql, to see what it gives");
  }
  return {std::move(plot), std::move(columns), rows};
}

}  // namespace dwell
