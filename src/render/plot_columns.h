// What `dwell plot` makes of a query's columns, unless its flags say otherwise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/plot.h"

namespace dwell {

// The flags of the same names. What is unset is chosen from the columns.
struct PlotChoices {
  std::optional<std::string> kind;
  std::optional<std::string> x;
  std::vector<std::string> ys;
  std::optional<std::string> series;
  std::optional<std::string> weight;
  std::optional<std::string> x_unit;
  std::optional<std::string> y_unit;
  std::optional<std::string> log;
  std::optional<std::string> title;
  std::optional<std::string> x_label;
  std::optional<std::string> y_label;
};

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

// Of an answer to DESCRIBE, with the units that their names suggest.
std::vector<PlotColumn> described_columns(const Result& description);

// From such an answer. Throws Error if nothing can be plotted.
PlotColumns choose_plot_columns(const Result& description, const PlotChoices& choices);

}  // namespace dwell
