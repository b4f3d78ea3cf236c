#include "render/plot_marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "render/terminal.h"
#include "render/xml.h"

namespace dwell {
namespace {

// Even the lightest stands out from the page: a lone outlier is what the reader looks for.
constexpr std::array<std::string_view, 8> kShades{"#a9d0e8", "#86badd", "#63a2d0", "#4389c1",
                                                  "#286eb0", "#145496", "#0a3a75", "#051f47"};

std::string path_of(PlotKind kind, const std::vector<Point>& points, const PlotArea& area) {
  std::string path;
  for (const Point& point : points) {
    const double x = area.x(point.x);
    const double y = area.y(point.y);
    if (kind == PlotKind::histogram && path.empty()) {
      path = fmt::format("M{:.1f} {:.1f}V{:.1f}", x, area.y(0), y);
    } else if (kind == PlotKind::scatter || path.empty()) {
      // With round caps, a stroke of no length is a dot.
      path += fmt::format("M{:.1f} {:.1f}h.01", x, y);
    } else if (kind == PlotKind::line) {
      path += fmt::format("L{:.1f} {:.1f}", x, y);
    } else {
      path += fmt::format("H{:.1f}V{:.1f}", x, y);
    }
  }
  return path;
}

// A bin with anything in it is tall enough to be seen.
std::string bars(const std::vector<Point>& points, const PlotArea& area) {
  constexpr double kLowest = 2;
  std::string path;
  for (std::size_t i = 0; i + 1 < points.size(); ++i) {
    if (points[i].y == 0) continue;
    const double base = area.y(0);
    const double top = area.y(points[i].y);
    path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}z", area.x(points[i].x) + 0.5, base,
                        std::abs(top - base) < kLowest ? base - kLowest : top,
                        area.x(points[i + 1].x) - 0.5, base);
  }
  return path;
}

std::string shade_key(const Grid& grid, const Extent& values, const PlotArea& area) {
  constexpr double kCell = 14;
  const double left = area.left + area.width + kCell;
  const double top = area.top + 20;
  std::string text = fmt::format(R"(<text x="{}" y="{}">{}</text>)", left, area.top + 10,
                                 xml_text(shorten(grid.label, 12)));
  for (std::size_t i = 0; i < kShades.size(); ++i) {
    text += fmt::format(R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" fill="{3}"/>)", left,
                        top + kCell * static_cast<double>(i), kCell,
                        kShades.at(kShades.size() - 1 - i));
  }
  const auto label = [&](double y, const std::string& content) {
    text += fmt::format(R"(<text x="{}" y="{}">{}</text>)", left + kCell + 5, y, content);
  };
  label(top + 11, format_quantity(values.most, Unit::count));
  label(top + kCell * kShades.size() / 2 + 4, "log scale");
  label(top + kCell * kShades.size() - 2, format_quantity(values.least, Unit::count));
  return text + "\n";
}

}  // namespace

void extend_x(Extent& extent, const Panel& panel) {
  for (const double edge : panel.grid.x_edges) extent.add(edge);
  for (const Series& series : panel.series) {
    for (const Point& point : series.points) extent.add(point.x);
  }
}

Extent y_extent(const Panel& panel) {
  Extent extent;
  for (const double edge : panel.grid.y_edges) extent.add(edge);
  for (const Series& series : panel.series) {
    for (const Point& point : shown_points(panel.kind, series)) extent.add(point.y);
  }
  if (panel.y.log) {
    // The lowest bar needs a height.
    if (panel.kind == PlotKind::histogram && extent.most > 0) extent.add(extent.least_positive / 2);
  } else if (panel.kind != PlotKind::heat_map) {
    // Leaving out zero magnifies changes, so it is done only where they would not show otherwise.
    const bool far_from_zero = extent.least > extent.most * 0.75;
    if (!far_from_zero || (panel.kind != PlotKind::line && panel.kind != PlotKind::scatter)) {
      extent.add(0);
    }
  }
  return extent;
}

std::string series_marks(const Panel& panel, const Series& series, std::string_view colour,
                         const PlotArea& area) {
  constexpr std::size_t kFewPoints = 500;
  const std::vector<Point> points = shown_points(panel.kind, series);
  const std::string title = "<title>" + xml_text(series.name) + "</title>";
  if (panel.kind == PlotKind::histogram && panel.series.size() == 1) {
    return fmt::format("<path class=\"series\" fill=\"{}\" d=\"{}\">{}</path>\n", colour,
                       bars(points, area), title);
  }
  const bool few = std::all_of(panel.series.begin(), panel.series.end(), [](const Series& other) {
    return other.points.size() <= kFewPoints;
  });
  const bool dots = panel.kind == PlotKind::scatter || points.size() == 1;
  return fmt::format(R"(<path class="series" stroke="{}" stroke-width="{}" fill="{}")"
                     R"( fill-opacity="0.12" stroke-linecap="round" stroke-linejoin="round")"
                     " d=\"{}\">{}</path>\n",
                     colour, (dots ? 3 : 1.2) * (few ? 1.6 : 1),
                     panel.kind == PlotKind::histogram ? colour : "none",
                     path_of(panel.kind, points, area), title);
}

std::string grid_marks(const Grid& grid, const PlotArea& area) {
  Extent values;
  for (const double value : grid.values) {
    if (value > 0) values.add(value);
  }
  if (values.most <= 0) return {};
  const double range = std::log(std::max(values.most / values.least, 2.0));
  const std::size_t rows = grid.y_edges.size() - 1;
  std::array<std::string, kShades.size()> paths;
  for (std::size_t i = 0; i < grid.values.size(); ++i) {
    if (grid.values[i] <= 0) continue;
    const double depth = 1 - std::log(values.most / grid.values[i]) / range;
    const auto shade = static_cast<std::size_t>(std::max(depth, 0.0) * kShades.size());
    paths.at(std::min(shade, kShades.size() - 1)) +=
        fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", area.x(grid.x_edges.at(i / rows)),
                    area.y(grid.y_edges.at(i % rows)), area.x(grid.x_edges.at(i / rows + 1)),
                    area.y(grid.y_edges.at(i % rows + 1)));
  }
  std::string text;
  for (std::size_t shade = 0; shade < paths.size(); ++shade) {
    if (paths.at(shade).empty()) continue;
    text += fmt::format(
        "<path class=\"cells\" fill=\"{}\" shape-rendering=\"crispEdges\" "
        "d=\"{}\"/>\n",
        kShades.at(shade), paths.at(shade));
  }
  return text + shade_key(grid, values, area);
}

}  // namespace dwell
