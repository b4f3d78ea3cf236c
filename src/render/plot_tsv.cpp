// One table in the long form that R likes. It ignores the blank lines, by which gnuplot tells the
// series apart. Numbers come first, so that no text can shift gnuplot's columns.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.h"
#include "render/plot_scale.h"
#include "render/spreadsheet.h"

namespace dwell {
namespace {

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char c : as_plain_cell(printable(text))) result.append(c == '"' ? 2 : 1, c);
  return result + '"';
}

// One word that starts with a letter, which both programs take as it is, and that names the unit.
std::string heading(const Axis& axis, std::string_view fallback) {
  std::string name;
  for (const unsigned char c : printable(axis.label)) {
    if (c >= 0x80 || std::isalnum(c) != 0) {
      name += static_cast<char>(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
    name.insert(0, fallback);
  }
  if (name.back() == '_') name.pop_back();
  const auto with = [&](std::string_view unit) {
    return name.ends_with(unit) || name == unit.substr(1) ? name : name.append(unit);
  };
  if (name == "ts" || name == "dur") return name;  // Nanoseconds throughout dwell.
  switch (axis.unit) {
    case Unit::time:
    case Unit::duration: return with("_ns");
    case Unit::bytes: return with("_bytes");
    case Unit::byte_rate: return with("_bytes_per_s");
    case Unit::rate: return with("_per_s");
    case Unit::percent: return with("_percent");
    case Unit::none:
    case Unit::count: break;
  }
  return name;
}

std::string number(double value) {
  constexpr double kLargestWhole = 9e18;
  const bool whole = value == std::floor(value) && std::abs(value) < kLargestWhole;
  return whole ? std::to_string(std::llround(value)) : fmt::format("{}", value);
}

// The middle of each cell, and a blank line after each column.
std::string grid_rows(const Grid& grid, const Axis& x, const Axis& y, const std::string& tail) {
  const auto middle = [](const std::vector<double>& edges, std::size_t i, bool log) {
    return number(log ? std::sqrt(edges.at(i)) * std::sqrt(edges.at(i + 1))
                      : (edges.at(i) + edges.at(i + 1)) / 2);
  };
  std::string text;
  const std::size_t rows = grid.y_edges.size() - 1;
  for (std::size_t i = 0; i < grid.values.size(); ++i) {
    text += fmt::format("{}{}\t{}\t{}{}\n", i > 0 && i % rows == 0 ? "\n" : "",
                        middle(grid.x_edges, i / rows, x.log),
                        middle(grid.y_edges, i % rows, y.log), number(grid.values[i]), tail);
  }
  return text;
}

}  // namespace

std::string plot_tsv(const Plot& plot) {
  const bool panels = plot.panels.size() != 1;
  bool grids = false;
  bool names = false;
  for (const Panel& panel : plot.panels) {
    grids = grids || panel.kind == PlotKind::heat_map;
    for (const Series& series : panel.series) names = names || !series.name.empty();
  }
  std::string text = fmt::format(
      "{}\t{}{}{}{}\n", heading(plot.x, "x"), panels ? "value" : heading(plot.panels[0].y, "y"),
      grids ? "\tcount" : "", panels ? "\tpanel" : "", names ? "\tseries" : "");
  const std::size_t header_size = text.size();
  const auto add_block = [&](const std::string& rows) {
    if (!rows.empty()) text += (text.size() > header_size ? "\n\n" : "") + rows;
  };
  for (const Panel& panel : plot.panels) {
    const auto tail_for = [&](const std::string& name) {
      return (panels ? "\t" + heading(panel.y, "y") : "") + (names ? "\t" + quoted(name) : "");
    };
    add_block(grid_rows(panel.grid, plot.x, panel.y, tail_for("")));
    for (const Series& series : panel.series) {
      const std::string tail = (grids ? "\tNA" : "") + tail_for(series.name);
      std::string rows;
      for (const Point& point : shown_points(panel.kind, series)) {
        rows += fmt::format("{}\t{}{}\n", number(point.x), number(point.y), tail);
      }
      add_block(rows);
    }
  }
  return text;
}

}  // namespace dwell
