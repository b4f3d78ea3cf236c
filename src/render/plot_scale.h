// An axis fitted to its data: where a value lies, and round ticks with their unit.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "render/plot.h"

namespace dwell {

struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double least_positive = least;
  double most = -least;

  void add(double value);
};

// The smallest of 1, 2 and 5 times a power of ten that is no less than `size`.
double round_step(double size);

// With a unit that suits its size: "20 ms", "1.5 MB/s".
std::string format_quantity(double value, Unit unit);

class Scale {
 public:
  struct Tick {
    double value = 0;
    std::string label;
  };

  // With `round_ends`, and always on a log axis, it is widened to round numbers.
  Scale(const Axis& axis, Extent extent, int most_ticks, bool round_ends);

  // From 0 at the low end to 1 at the high one.
  double place(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }
  const std::string& title() const { return title_; }  // "dur (ms)".

 private:
  void fit_linear(Unit unit, int most_ticks, bool round_ends);
  void fit_log(Unit unit, int most_ticks);

  bool log_;
  double low_;
  double high_;
  std::string title_;
  std::vector<Tick> ticks_;
};

// For the kinds of plot whose points are not what is shown.
std::vector<Point> shown_points(PlotKind kind, const Series& series);

}  // namespace dwell
