// A plot as data, and its three forms. Commands write one with write_plot() of cli/plot_output.h.
//
//   Plot plot{.title = "nvme0n1", .x = {"time", Unit::time}};
//   plot.panels.push_back({PlotKind::step, {"requests", Unit::count}, {{"depth", points}}});
//   plot.panels.push_back(query_panel(recording, "SELECT ts AS x, bytes AS y, op AS series ...",
//                                     PlotKind::cumulative, plot.x, {"moved", Unit::bytes}));
//   write_plot(plot, "io.svg");
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/recording.h"

namespace dwell {

enum class Unit : std::uint8_t {
  none,
  time,       // Nanoseconds from the start of the recording.
  duration,   // Nanoseconds.
  bytes,      // Shown in powers of 1000.
  byte_rate,  // Bytes a second.
  rate,       // Events a second.
  count,
  percent,  // From 0 to 100.
};

struct Axis {
  std::string label;  // Without the unit, which is added at a suitable scale.
  Unit unit = Unit::none;
  bool log = false;  // Values of 0 or less then lie on the axis's low end.
  // The axis covers the data, and these too.
  std::optional<double> least;
  std::optional<double> most;
};

enum class PlotKind : std::uint8_t {
  line,
  step,        // Each y holds until the next point.
  cumulative,  // Each y is an amount, and the running total is shown.
  scatter,
  histogram,  // Each point is a bin's left edge and height. One more point closes the last bin.
  heat_map,   // Has a grid rather than series.
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;           // May be empty if it is its panel's only one.
  std::vector<Point> points;  // Finite, and in the order of x.
};

struct Grid {
  std::string label;  // Of the values.
  std::vector<double> x_edges;
  std::vector<double> y_edges;
  std::vector<double> values;  // Column by column, each from the bottom up. 0 is left blank.
};

struct Panel {
  PlotKind kind = PlotKind::line;
  Axis y;
  std::vector<Series> series;  // The first seven have colours; the rest are grey.
  Grid grid;
  bool reduced = false;  // The points stand for more rows than they are.
};

// Shaded in all panels.
struct Stretch {
  double from = 0;
  double to = 0;
};

struct Plot {
  std::string title;
  std::string subtitle;
  Axis x;
  std::vector<Panel> panels;  // From the top down. They share x.
  std::vector<Stretch> marked;
  std::string marked_label;  // For the legend: "idle gap".
};

// A panel from a SELECT of any size, with these columns:
//
//   x       a number
//   y       a number; a histogram needs none, since it counts the rows by x
//   series  optional: any value that names the row's series
//   weight  optional: how many rows this one counts for in a histogram or a heat map
//
// Rows in which one of the numbers is NULL or not finite are left out. Many rows are reduced in SQL
// to the picture's resolution, in a way that keeps every peak and every lone point. The query runs
// more than once, so put a dear one in a table first. Throws Error.
Panel query_panel(const Recording& recording, const std::string& sql, PlotKind kind, const Axis& x,
                  const Axis& y);

// Any text may be given in a plot: it stays text in each of these.
std::string plot_svg(const Plot& plot);
std::string plot_tsv(const Plot& plot);
std::string plot_png(const Plot& plot);  // Throws Error if librsvg is not installed.

}  // namespace dwell
