#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings.h"
#include "analysis/sql_catalog.h"
#include "analysis/user_query.h"
#include "base/json.h"
#include "render/query_plot.h"
#include "web/browser_query.h"

namespace dwell {
namespace {

constexpr std::int64_t kDefaultRows = 10'000;
constexpr std::int64_t kMostRows = 1'000'000;

std::string name_of_unit(Unit unit) { return plot_unit_names().at(static_cast<std::size_t>(unit)); }

void write_columns(JsonWriter& json, const Result& description) {
  json.key("columns").begin_array();
  for (const PlotColumn& column : described_columns(description)) {
    const bool numeric = column.type == PlotColumn::Type::number;
    json.begin_object().field("name", column.name).field("type", description.text(column.index, 1));
    json.field("numeric", numeric).field("unit", name_of_unit(numeric ? column.unit : Unit::none));
    json.end_object();
  }
  json.end_array();
}

// JavaScript would round an address, and JSON has no "nan" or "inf".
bool fits_a_double(const std::string& number) {
  constexpr std::size_t kSafeDigits = 15;
  if (number.find('n') != std::string::npos) return false;
  return number.size() <= kSafeDigits || number.find_first_of(".e") != std::string::npos;
}

void write_cell(JsonWriter& json, const Value& value) {
  using Kind = Value::Kind;
  if (value.kind == Kind::null) {
    json.null();
  } else if (value.kind == Kind::boolean ||
             (value.kind == Kind::number && fits_a_double(value.text))) {
    json.verbatim(value.text);
  } else if (value.kind == Kind::list) {
    json.begin_array();
    for (const Value& item : value.items) write_cell(json, item);
    json.end_array();
  } else {
    json.value(to_text(value));
  }
}

std::string answer_rows(ApiCall& call) {
  const std::string query = call.parameters().required("query");
  const auto limit = static_cast<std::size_t>(
      call.parameters().integer("limit", 1, kMostRows).value_or(kDefaultRows));
  JsonWriter json;
  write_columns(json.begin_object(),
                prepare_browser_query(call.recording(), call.selection(), query));
  const Nanos start = monotonic_now();
  const Result rows =
      call.recording().query(fmt::format("FROM query($1) LIMIT {}", limit + 1), {query});
  json.field("ns", monotonic_now() - start).field("more", rows.rows() > limit);
  json.key("rows").begin_array();
  for (std::size_t row = 0; row < std::min(rows.rows(), limit); ++row) {
    json.begin_array();
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      write_cell(json, rows.value(row, column));
    }
    json.end_array();
  }
  json.end_array();
  try {
    if (rows.rows() == 0) explain_empty_query(call.recording(), query);
  } catch (const Error& lack) {
    json.field("lack", lack.what()).field("remedy", lack.remedy());
  }
  return json.end_object().take();
}

void write_axis(JsonWriter& json, std::string_view key, const Axis& axis) {
  json.key(key).begin_object().field("label", axis.label).field("unit", name_of_unit(axis.unit));
  json.field("log", axis.log).end_object();
}

void write_numbers(JsonWriter& json, std::string_view key, const std::vector<double>& numbers) {
  json.key(key).begin_array();
  for (const double number : numbers) json.value(number);
  json.end_array();
}

void write_panel(JsonWriter& json, const Panel& panel) {
  json.begin_object().field("kind", plot_kind_names().at(static_cast<std::size_t>(panel.kind)));
  write_axis(json.field("reduced", panel.reduced), "y", panel.y);
  json.key("series").begin_array();
  for (const Series& series : panel.series) {
    json.begin_object().field("name", series.name).key("points").begin_array();
    // The browser draws the steps itself, so that its TSV has the points as they are.
    const bool totals = panel.kind == PlotKind::cumulative;
    double total = 0;
    for (const Point& point : series.points) {
      json.begin_array().value(point.x).value(totals ? total += point.y : point.y).end_array();
    }
    json.end_array().end_object();
  }
  json.end_array();
  if (panel.kind == PlotKind::heat_map) {
    write_numbers(json.key("grid").begin_object(), "x_edges", panel.grid.x_edges);
    write_numbers(json, "y_edges", panel.grid.y_edges);
    write_numbers(json, "values", panel.grid.values);
    json.end_object();
  }
  json.end_object();
}

std::string answer_plot(ApiCall& call) {
  const RequestParameters& given = call.parameters();
  const std::string query = given.required("query");
  PlotChoices choices{.x = given.text("x"), .series = given.text("series")};
  if (given.text("kind")) choices.kind = given.choice("kind", plot_kind_names());
  if (given.text("log")) choices.log = given.choice("log", {"x", "y", "xy", "none"});
  if (const auto y = given.text("y")) choices.ys = {*y};
  JsonWriter json;
  write_columns(json.begin_object(),
                prepare_browser_query(call.recording(), call.selection(), query));
  const auto [plot, columns, rows] = plot_of_query(call.recording(), query, choices);
  write_axis(json.field("title", plot.title).field("rows", rows), "x", plot.x);
  json.field("unweighted", plot.panels[0].kind >= PlotKind::histogram && !columns.weight &&
                               reads_sampled_waits(query));
  json.key("panels").begin_array();
  for (const Panel& panel : plot.panels) write_panel(json, panel);
  return json.end_array().end_object().take();
}

std::string answer_schema(ApiCall& call) {
  const Recording& recording = call.open(call.file(), {}).recording;
  const std::vector<Definition> computed = definitions_in(findings_sql());
  JsonWriter json;
  json.begin_object().key("tables").begin_array();
  for (const Definition& relation : documented_relations()) {
    std::vector<ColumnDescription> columns;
    if (std::ranges::count(computed, relation.name, &Definition::name) == 0) {
      columns = columns_of(recording, relation);
    } else if (relation.name == "findings") {
      // To learn its types, all findings would have to be computed.
      for (const auto& [name, comment] : relation.column_comments) {
        columns.push_back({name, "", comment});
      }
    } else {
      continue;
    }
    json.begin_object().field("name", relation.name).field("comment", relation.comment);
    json.key("columns").begin_array();
    for (const ColumnDescription& column : columns) {
      json.begin_object().field("name", column.name).field("type", column.type);
      json.field("comment", column.comment).end_object();
    }
    json.end_array().end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace

std::vector<Route> sql_routes() {
  const RouteParameter query{"query", "One SELECT. The selection narrows its tables."};
  return {
      {.name = "sql",
       .description =
           "Runs a query, [within limits](ui.md#safety). `columns` have a `name`, a `type`, "
           "whether they are `numeric`, and the `unit` that the name suggests. `rows` are arrays; "
           "a whole number of over 15 digits is a string. `more` says that rows were left out, and "
           "`ns` how long it ran. If there are no rows since the recording lacks such events, "
           "`lack` and `remedy` say so.",
       .parameters = {query, {"limit", "The most rows, up to 1,000,000. Default: 10,000."}},
       .answer = answer_rows,
       .cached = false},
      {.name = "sql/plot",
       .description =
           "Reduces all of a query's rows to a chart, as [`dwell plot`](plot.md) does. It has a "
           "`title`, the query's `columns` and number of `rows`, the axis `x`, and `panels`. Each "
           "of those has a `kind`, an axis `y`, and `series` of `points` or a `grid`. `unweighted` "
           "says that sampled waits were counted as one each.",
       .parameters = {query,
                      {"kind",
                       "`line`, `step`, `cumulative`, `scatter`, `histogram` or `heat-map`."},
                      {"x", "The column for x."},
                      {"y", "The column for y."},
                      {"series", "The column that splits the rows, or `none`."},
                      {"log", "The logarithmic axes: `x`, `y`, `xy` or `none`."}},
       .answer = answer_plot,
       .cached = false},
      {.name = "sql/schema",
       .description = "The [documented](sql.md) `tables`, each with a `name`, a `comment` and "
                      "`columns`, which have a `name`, a `type` and a `comment`.",
       .answer = answer_schema},
  };
}

}  // namespace dwell
