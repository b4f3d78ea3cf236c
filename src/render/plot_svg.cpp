// The page of a plot: titles, legends and axes around the marks.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "render/plot_marks.h"
#include "render/terminal.h"
#include "render/xml.h"

namespace dwell {
namespace {

// In pixels. No font is measured, so the room for a letter is a generous guess.
constexpr double kPlotWidth = 1000;
constexpr double kLetter = 7.2;
constexpr double kLine = 18;
constexpr double kMargin = 16;

// Okabe and Ito's colours, which colour-blind readers tell apart, less the yellow.
constexpr std::array<std::string_view, 7> kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#000000"};
constexpr std::string_view kGrey = "#b0b0b0";
constexpr std::string_view kMarked = "#f7e9a8";

double width_of(const std::string& text) {
  return kLetter * static_cast<double>(display_width(text));
}

std::string fitted(std::string_view text, double room) {
  return shorten(printable(text), static_cast<std::size_t>(room / kLetter));
}

class PlotPage {
 public:
  explicit PlotPage(const Plot& plot) : plot_(plot), height_(plot.panels.size() > 1 ? 180 : 400) {
    Extent x;
    for (const Panel& panel : plot.panels) {
      extend_x(x, panel);
      const bool grid = panel.kind == PlotKind::heat_map;
      if (grid) right_ = kPlotWidth - 116;
      for (const Scale::Tick& tick :
           y_scales_.emplace_back(panel.y, y_extent(panel), height_ > 200 ? 9 : 5, !grid).ticks()) {
        left_ = std::max(left_, 2.5 * kMargin + width_of(tick.label));
      }
      for (const Series& series : panel.series) {
        if (names_.size() <= kColours.size() && !series.name.empty() &&
            std::count(names_.begin(), names_.end(), series.name) == 0) {
          names_.push_back(series.name);
        }
      }
    }
    for (const Stretch& stretch : plot.marked) {
      x.add(stretch.from);
      x.add(stretch.to);
    }
    if (!plot.x.log && x.least > 0 && x.least < x.most / 10) x.add(0);
    fit_x(x);
  }

  std::string draw() {
    text(kMargin, y_, R"( font-size="16" font-weight="bold")",
         fitted(plot_.title, kPlotWidth * 0.62));
    if (!plot_.subtitle.empty()) {
      text(kMargin, y_ += kLine, R"( fill="#555")",
           fitted(plot_.subtitle, kPlotWidth - 2 * kMargin));
    }
    for (std::size_t i = 0; i < plot_.panels.size(); ++i) draw_panel(i);
    for (const Scale::Tick& tick : x_scale_->ticks()) {
      text(left_ + (right_ - left_) * x_scale_->place(tick.value), y_ + kLine, kCentred,
           tick.label);
    }
    text((left_ + right_) / 2, y_ += 2.2 * kLine, kCentred,
         fitted(x_scale_->title(), right_ - left_));
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}"
 font-family="DejaVu Sans, Verdana, sans-serif" font-size="12" fill="#111">
<title>{2}</title>
<rect width="100%" height="100%" fill="#fff"/>
{3}</svg>
)",
                       kPlotWidth, y_ + kMargin, xml_text(plot_.title), body_);
  }

 private:
  static constexpr std::string_view kCentred = R"( text-anchor="middle")";

  // With fewer ticks until their labels stay apart.
  void fit_x(const Extent& extent) {
    for (int most = 12; most >= 3; --most) {
      double widest = 0;
      for (const Scale::Tick& tick : x_scale_.emplace(plot_.x, extent, most, false).ticks()) {
        widest = std::max(widest, width_of(tick.label));
      }
      right_ = std::min(right_, kPlotWidth - widest / 2 - 4);
      if ((widest + kMargin) * most <= right_ - left_) return;
    }
  }

  void text(double x, double y, std::string_view attributes, const std::string& content) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\"{}>{}</text>\n", x, y, attributes,
                         xml_text(content));
  }

  // A name keeps its colour from panel to panel, if there are colours enough.
  std::string_view colour_of(const Panel& panel, std::size_t series) const {
    const auto named = std::find(names_.begin(), names_.end(), panel.series[series].name);
    if (names_.size() <= kColours.size() && named != names_.end()) series = named - names_.begin();
    return series < kColours.size() ? kColours.at(series) : kGrey;
  }

  void draw_legend(const Panel& panel, bool first) {
    constexpr double kSwatch = 17;
    double x = right_;
    const auto entry = [&](std::string_view colour, const std::string& name) {
      const std::string label = fitted(name, 300);
      if (x + kSwatch + width_of(label) > right_) {
        x = left_;
        y_ += kLine;
      }
      body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="12" height="12" fill="{}"/>)", x,
                           y_ - 4, colour);
      text(x + kSwatch, y_ + 6, "", label);
      x += 2 * kSwatch + width_of(label);
    };
    for (std::size_t i = 0; i < std::min(panel.series.size(), kColours.size()); ++i) {
      if (!panel.series[i].name.empty()) entry(colour_of(panel, i), panel.series[i].name);
    }
    if (panel.series.size() > kColours.size()) {
      entry(kGrey,
            panel.series.size() == kColours.size() + 1 ? panel.series.back().name : "the others");
    }
    if (first && !plot_.marked.empty() && !plot_.marked_label.empty()) {
      entry(kMarked, plot_.marked_label);
    }
  }

  void draw_axes(const PlotArea& area) {
    std::string lines;
    for (const Scale::Tick& tick : area.x_scale.ticks()) {
      lines += fmt::format("M{:.1f} {:.1f}v{}", area.x(tick.value), area.top, area.height + 4);
    }
    for (const Scale::Tick& tick : area.y_scale.ticks()) {
      lines += fmt::format("M{:.1f} {:.1f}H{:.1f}", left_ - 4, area.y(tick.value), right_);
      text(left_ - 8, area.y(tick.value) + 4, R"( text-anchor="end")", tick.label);
    }
    body_ += fmt::format(
        R"(<path stroke="#000" stroke-opacity="0.11" d="{}"/><rect x="{:.1f}" y="{:.1f}")"
        R"( width="{:.1f}" height="{}" fill="none" stroke="#888"/>)",
        lines, area.left, area.top, area.width, area.height);
    text(-area.top - area.height / 2, kMargin + 4,
         " transform=\"rotate(-90)\"" + std::string(kCentred),
         fitted(area.y_scale.title(), area.height + 2 * kMargin));
  }

  void draw_panel(std::size_t index) {
    const Panel& panel = plot_.panels[index];
    const auto same_name = [](const Series& a, const Series& b) { return a.name == b.name; };
    const std::vector<Series>& above = plot_.panels[index == 0 ? 0 : index - 1].series;
    if (index == 0 || !std::equal(above.begin(), above.end(), panel.series.begin(),
                                  panel.series.end(), same_name)) {
      draw_legend(panel, index == 0);
    }
    const PlotArea area{left_, y_ += kLine, right_ - left_, height_, *x_scale_, y_scales_[index]};
    std::string marked;
    for (const Stretch& stretch : plot_.marked) {
      marked += fmt::format("M{0:.1f} {1:.1f}v{2}h{3:.1f}v-{2}z", area.x(stretch.from), area.top,
                            area.height, std::max(area.x(stretch.to) - area.x(stretch.from), 1.0));
    }
    if (!marked.empty()) {
      body_ += fmt::format("<path class=\"marked\" fill=\"{}\" d=\"{}\"/>\n", kMarked, marked);
    }
    draw_axes(area);
    // The grey ones go underneath.
    const std::size_t count = panel.series.size();
    for (std::size_t n = 0; n < count; ++n) {
      const std::size_t i = count > kColours.size() ? (n + kColours.size()) % count : n;
      body_ += series_marks(panel, panel.series[i], colour_of(panel, i), area);
    }
    body_ += grid_marks(panel.grid, area);
    if (count == 0 && panel.grid.values.empty()) {
      text((left_ + right_) / 2, y_ + height_ / 2, kCentred, "no data");
    }
    y_ += height_;
  }

  const Plot& plot_;
  double height_;  // Of a panel.
  double left_ = 64;
  double right_ = kPlotWidth - 2 * kMargin;
  double y_ = 26;  // How far down the page is filled.
  std::optional<Scale> x_scale_;
  std::vector<Scale> y_scales_;
  std::vector<std::string> names_;  // Of all series, until there are more than colours.
  std::string body_;
};

}  // namespace

std::string plot_svg(const Plot& plot) { return PlotPage(plot).draw(); }

}  // namespace dwell
