#include "render/flame_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/embedded.h"
#include "render/numbers.h"
#include "render/xml.h"

DWELL_EMBEDDED(flame_css)
DWELL_EMBEDDED(flame_js)

namespace dwell {
namespace {

// In pixels. A browser stretches the graph to its window; other viewers use kFlameWidth.
constexpr int kFlameWidth = 1200;
constexpr int kHeader = 96;
constexpr int kFooter = 10;
constexpr int kRow = 18;
// In per cent of the width. The script applies the same limits when it zooms.
constexpr double kNarrowestFrame = 0.02;
constexpr double kNarrowestLabel = 1.8;

std::string_view class_of(FrameKind kind) {
  if (kind == FrameKind::own) return " own";
  return kind == FrameKind::kernel || kind == FrameKind::glue ? " kernel" : "";
}

// Each band runs to the right edge and the next covers it, so that no seam shows between them.
std::string bands(const FlamePage::Frame& frame) {
  std::string text;
  Nanos before = 0;
  for (const FlamePage::Band& band : frame.bands) {
    if (band.width == 0) continue;
    const std::string x =
        before > 0 ? fmt::format(R"( x="{:.2f}%")", percent(before, frame.width)) : std::string();
    text +=
        fmt::format(R"(<rect{} width="100%" height="{}" fill="{}"/>)", x, kRow - 1, band.colour);
    before += band.width;
  }
  return text;
}

// Each frame is an <svg> of its own, which clips the label and scales the bands: zooming only
// has to move it.
std::string frames(const std::vector<FlamePage::Frame>& all, int rows, bool inverted) {
  const Nanos whole = all.front().width;
  std::string text;
  std::vector<Nanos> next_start{0};  // By depth.
  for (const FlamePage::Frame& frame : all) {
    const Nanos start = next_start[frame.depth];
    next_start[frame.depth] += frame.width;
    next_start.resize(frame.depth + 1);
    next_start.push_back(start);

    const std::string name = xml_text(frame.name);
    std::string tooltip = name;
    for (const std::string& line : frame.details) tooltip += "\n" + xml_text(line);
    const double width = percent(frame.width, whole);
    const int depth = static_cast<int>(frame.depth);
    text += fmt::format(R"(<svg class="frame{}{}" x="{:.3f}%" y="{}" width="{:.3f}%" height="{}"{})"
                        R"( data-depth="{}" data-start="{}" data-ns="{}"><title>{}</title>{})"
                        R"(<path d="M0 0v{}"/><text x="4" y="13">{}</text></svg>)"
                        "\n",
                        class_of(frame.kind), width < kNarrowestLabel ? " narrow" : "",
                        percent(start, whole), kRow * (inverted ? depth : rows - 1 - depth), width,
                        kRow, width < kNarrowestFrame ? R"( display="none")" : "", depth, start,
                        frame.width, tooltip, bands(frame), kRow, name);
  }
  return text;
}

std::string legend(const std::vector<FlamePage::Key>& keys) {
  constexpr int kLetter = 7;
  constexpr int kSwatch = 17;
  std::string text;
  int x = 0;
  for (const FlamePage::Key& key : keys) {
    text += fmt::format(
        R"(<rect x="{}" y="53" width="12" height="12" fill="{}"/><text x="{}" y="63">{}</text>)", x,
        key.colour, x + kSwatch, xml_text(key.label));
    x += 2 * kSwatch + kLetter * static_cast<int>(key.label.size());
  }
  return text;
}

}  // namespace

std::string flame_page_svg(const FlamePage& page, const FlameOptions& options) {
  int rows = 1;
  for (const FlamePage::Frame& frame : page.frames) {
    if (percent(frame.width, page.frames.front().width) < kNarrowestFrame) continue;
    rows = std::max(rows, static_cast<int>(frame.depth) + 1);
  }
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">
<title>{title}</title>
<style>{css}</style>
<rect width="100%" height="100%" fill="#fff"/>
<svg id="graph" x="1%" y="{header}" width="98%" data-rows="{rows}" data-row-height="{row}"
 data-narrowest-frame="{narrowest_frame}" data-narrowest-label="{narrowest_label}"
 data-inverted="{inverted}" data-complete="{complete}">
{frames}</svg>
<g id="header"><rect width="100%" height="{header}" fill="#fff"/><svg x="1%" width="98%">
<text id="title" y="24">{title}</text>
<text id="subtitle" y="42">{subtitle}</text>
<g id="legend">{legend}</g>
<text id="details" y="85"></text>
</svg></g>
<script><![CDATA[
{script}]]></script>
</svg>
)",
      fmt::arg("width", kFlameWidth), fmt::arg("height", kHeader + rows * kRow + kFooter),
      fmt::arg("title", xml_text(options.title)), fmt::arg("subtitle", xml_text(options.subtitle)),
      fmt::arg("css", embedded_flame_css()), fmt::arg("script", embedded_flame_js()),
      fmt::arg("header", kHeader), fmt::arg("rows", rows), fmt::arg("row", kRow),
      fmt::arg("narrowest_frame", kNarrowestFrame), fmt::arg("narrowest_label", kNarrowestLabel),
      fmt::arg("inverted", options.inverted), fmt::arg("complete", page.complete),
      fmt::arg("legend", legend(page.keys)),
      fmt::arg("frames", frames(page.frames, rows, options.inverted)));
}

}  // namespace dwell
