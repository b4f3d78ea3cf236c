// What `dwell plot` makes of a query's columns, unless its flags say otherwise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "render/plot.h"

namespace dwell {

struct PlotColumn {
  enum class Type : std::uint8_t { number, text, other };

  std::size_t index = 0;
  std::string name;
  Type type = Type::other;
  Unit unit = Unit::none;
};

struct PlotColumns {
  std::optional<PlotKind> kind;  // Nothing: a line or a scatter, as the rows suggest.
  PlotColumn x;
  std::vector<PlotColumn> ys;  // Empty if the rows are counted.
  std::optional<PlotColumn> series;
  std::optional<PlotColumn> weight;
};

// The values of --kind, and of --x-unit and --y-unit.
std::vector<std::string> plot_kind_names();
std::vector<std::string> plot_unit_names();
PlotKind plot_kind_named(const std::string& name);

// From the answer to DESCRIBE. Throws Error if nothing can be plotted.
PlotColumns choose_plot_columns(const Result& description, const Arguments& arguments);

}  // namespace dwell
