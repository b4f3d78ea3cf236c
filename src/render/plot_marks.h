// The data of one panel, as SVG elements.
#pragma once

#include <string>
#include <string_view>

#include "render/plot_scale.h"

namespace dwell {

// A panel's place in the picture, in pixels from the top left.
struct PlotArea {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
  const Scale& x_scale;
  const Scale& y_scale;

  double x(double value) const { return left + width * x_scale.place(value); }
  double y(double value) const { return top + height * (1 - y_scale.place(value)); }
};

// The values that an axis has to cover.
void extend_x(Extent& extent, const Panel& panel);
Extent y_extent(const Panel& panel);

std::string series_marks(const Panel& panel, const Series& series, std::string_view colour,
                         const PlotArea& area);

// The cells, and their key to the right of the area.
std::string grid_marks(const Grid& grid, const PlotArea& area);

}  // namespace dwell
