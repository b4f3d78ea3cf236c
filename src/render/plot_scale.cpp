#include "render/plot_scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "render/numbers.h"

namespace dwell {
namespace {

// Keeps a value that is round but for its last bits on its own tick.
constexpr double kSlack = 1e-9;

struct Multiple {
  std::string name;
  double size = 1;
};

Multiple multiple_for(double value, Unit unit) {
  const auto pick = [&](std::initializer_list<const char*> names, const char* suffix) {
    Multiple multiple;
    double size = 1;
    for (const char* name : names) {
      if (size == 1 || std::abs(value) >= size * (1 - kSlack)) {
        multiple = {std::string(name) + suffix, size};
      }
      size *= 1000;
    }
    return multiple;
  };
  switch (unit) {
    case Unit::time:
    case Unit::duration: return pick({"n", "\u00b5", "m", ""}, "s");
    case Unit::bytes: return pick({"", "k", "M", "G", "T"}, "B");
    case Unit::byte_rate: return pick({"", "k", "M", "G", "T"}, "B/s");
    case Unit::rate: return {"per second"};
    case Unit::percent: return {"%"};
    case Unit::none:
    case Unit::count: break;
  }
  return {};
}

// With as many digits as tell it from its neighbours, which are `step` away.
std::string format_tick(double value, double step) {
  constexpr int kMostDecimals = 9;
  constexpr double kLongest = 1e12;
  if (value == 0) return "0";
  const int decimals = -static_cast<int>(std::floor(std::log10(step) + kSlack));
  if (decimals > kMostDecimals || std::abs(value) >= kLongest) {
    const int digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + decimals + 1;
    return fmt::format("{:.{}g}", value, std::max(digits, 1));
  }
  if (decimals > 0) return fmt::format("{:.{}f}", value, decimals);
  return (value < 0 ? "-" : "") + with_commas(std::llround(std::abs(value)));
}

}  // namespace

void Extent::add(double value) {
  least = std::min(least, value);
  most = std::max(most, value);
  if (value > 0) least_positive = std::min(least_positive, value);
}

double round_step(double size) {
  const double power = std::pow(10, std::floor(std::log10(size)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor >= size * (1 - kSlack)) return power * factor;
  }
  return power * 10;
}

std::string format_quantity(double value, Unit unit) {
  const Multiple multiple = unit == Unit::rate ? Multiple{"/s"} : multiple_for(value, unit);
  const double size = value / multiple.size;
  const bool spaced = !multiple.name.empty() && unit != Unit::percent && unit != Unit::rate;
  const bool whole = std::abs(size) >= 100 && std::abs(size) < 1e9;
  return (whole ? format_tick(size, 1) : fmt::format("{:.3g}", size)) + (spaced ? " " : "") +
         multiple.name;
}

Scale::Scale(const Axis& axis, Extent extent, int most_ticks, bool round_ends) : log_(axis.log) {
  if (axis.least) extent.add(*axis.least);
  if (axis.most) extent.add(*axis.most);
  if (log_ ? extent.most <= 0 : extent.least > extent.most) extent.add(log_ ? 1 : 0);
  low_ = log_ ? extent.least_positive : extent.least;
  high_ = extent.most;
  title_ = axis.label;
  if (log_) {
    fit_log(axis.unit, most_ticks);
  } else {
    fit_linear(axis.unit, most_ticks, round_ends);
  }
}

void Scale::fit_linear(Unit unit, int most_ticks, bool round_ends) {
  const double size = std::max(std::abs(low_), std::abs(high_));
  // Too close together for ticks between them to differ.
  if (high_ - low_ <= std::max(size * 1e-12, 1e-290)) {
    const double margin = std::max(size / 10, 1.0);
    if (low_ != 0) low_ -= margin;
    high_ += margin;
  }
  double step = round_step((high_ - low_) / most_ticks);
  if (unit == Unit::count && high_ - low_ >= 1) step = std::max(step, 1.0);
  if (round_ends) {
    low_ = std::floor(low_ / step + kSlack) * step;
    high_ = std::ceil(high_ / step - kSlack) * step;
  }
  const Multiple multiple = multiple_for(std::max(std::abs(low_), std::abs(high_)), unit);
  if (!multiple.name.empty()) title_ += " (" + multiple.name + ")";
  const std::int64_t last = std::llround(std::floor(high_ / step + kSlack));
  for (std::int64_t i = std::llround(std::ceil(low_ / step - kSlack)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    ticks_.push_back({value, format_tick(value / multiple.size, step / multiple.size)});
  }
}

// Counts in thirds of a decade: 1, 2, 5, 10.
void Scale::fit_log(Unit unit, int most_ticks) {
  const auto value_of = [](int third) {
    const int decade = static_cast<int>(std::floor(third / 3.0));
    return std::array{1, 2, 5}.at(third - 3 * decade) * std::pow(10, decade);
  };
  int first = 3 * static_cast<int>(std::floor(std::log10(low_)));
  while (value_of(first + 1) <= low_ * (1 + kSlack)) ++first;
  int last = first + 1;
  while (value_of(last) < high_ * (1 - kSlack)) ++last;
  low_ = value_of(first);
  high_ = value_of(last);
  const int stride = last - first <= most_ticks ? 1 : 3 * ((last - first) / (3 * most_ticks) + 1);
  for (int third = first; third <= last; ++third) {
    if (third % stride != 0) continue;
    ticks_.push_back({value_of(third), format_quantity(value_of(third), unit)});
  }
  title_ += " (log scale)";
}

double Scale::place(double value) const {
  const double inside = std::clamp(value, low_, high_);
  if (!log_) return (inside - low_) / (high_ - low_);
  return (std::log(inside) - std::log(low_)) / (std::log(high_) - std::log(low_));
}

std::vector<Point> shown_points(PlotKind kind, const Series& series) {
  std::vector<Point> points = series.points;
  if (kind == PlotKind::cumulative) {
    for (std::size_t i = 1; i < points.size(); ++i) points[i].y += points[i - 1].y;
  }
  // The closing point has no bin.
  if (kind == PlotKind::histogram && !points.empty()) points.back().y = 0;
  return points;
}

}  // namespace dwell
