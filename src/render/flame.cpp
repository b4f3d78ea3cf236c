#include "render/flame.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/embedded.h"
#include "render/numbers.h"
#include "render/xml.h"

DWELL_EMBEDDED(flame_css)
DWELL_EMBEDDED(flame_js)

namespace dwell {
namespace {

// In pixels. A browser stretches the graph to its window; other viewers use kWidth.
constexpr int kWidth = 1200;
constexpr int kHeader = 96;
constexpr int kFooter = 10;
constexpr int kRow = 18;
// In per cent of the width. The script applies the same limits when it zooms.
constexpr double kNarrowestFrame = 0.02;
constexpr double kNarrowestLabel = 1.8;

// From Paul Tol's "light" scheme, which is made for colour-blind readers and black labels.
std::string_view colour_of(State state) {
  constexpr std::array<std::string_view, kStates.size()> kColours{
      "#ee8866", "#eedd88", "#ffaabb", "#99ddff", "#77aadd", "#44bb99", "#aaaa00", "#dddddd"};
  return kColours.at(static_cast<std::size_t>(state));
}

std::string_view class_of(FrameKind kind) {
  if (kind == FrameKind::own) return " own";
  return kind == FrameKind::kernel || kind == FrameKind::glue ? " kernel" : "";
}

std::string tooltip(const std::string& name, const TreeNode& node, Nanos whole, bool inverted) {
  std::string text = fmt::format("{}\n{}, {} of all", name, format_duration(node.total),
                                 xml_text(format_share(node.total, whole)));
  if (!inverted && node.self > 0) text += ", self " + format_duration(node.self);
  for (const State state : kStates) {
    if (node.states[state] == 0) continue;
    text += fmt::format("\n{} {} ({})", name_of(state), format_duration(node.states[state]),
                        xml_text(format_share(node.states[state], node.total)));
  }
  return text;
}

// One band for each state, as wide as its share. Each runs to the right edge and the next covers
// it, so that no seam shows between them.
std::string bands(const TreeNode& node) {
  std::string text;
  Nanos before = 0;
  for (const State state : kStates) {
    if (node.states[state] == 0) continue;
    const std::string x =
        before > 0 ? fmt::format(R"( x="{:.2f}%")", percent(before, node.total)) : std::string();
    text += fmt::format(R"(<rect{} width="100%" height="{}" fill="{}"/>)", x, kRow - 1,
                        colour_of(state));
    before += node.states[state];
  }
  return text;
}

// Each frame is an <svg> of its own, which clips the label and scales the bands: zooming only
// has to move it.
std::string frames(const Profile& profile, const CallTree& tree, int rows, bool inverted) {
  const Nanos whole = tree.front().total;
  std::string text;
  std::vector<Nanos> next_start{0};  // By depth.
  for (const TreeNode& node : tree) {
    const Nanos start = next_start[node.depth];
    next_start[node.depth] += node.total;
    next_start.resize(node.depth + 1);
    next_start.push_back(start);

    const std::string name = node.depth == 0 ? "all" : xml_text(profile.text(node.name));
    const double width = percent(node.total, whole);
    const int depth = static_cast<int>(node.depth);
    text += fmt::format(R"(<svg class="frame{}{}" x="{:.3f}%" y="{}" width="{:.3f}%" height="{}"{})"
                        R"( data-depth="{}" data-start="{}" data-ns="{}"><title>{}</title>{})"
                        R"(<path d="M0 0v{}"/><text x="4" y="13">{}</text></svg>)"
                        "\n",
                        class_of(profile.kind(node.name)), width < kNarrowestLabel ? " narrow" : "",
                        percent(start, whole), kRow * (inverted ? depth : rows - 1 - depth), width,
                        kRow, width < kNarrowestFrame ? R"( display="none")" : "", depth, start,
                        node.total, tooltip(name, node, whole, inverted), bands(node), kRow, name);
  }
  return text;
}

std::string legend(const StateTimes& states) {
  constexpr int kLetter = 7;
  constexpr int kSwatch = 17;
  std::string text;
  int x = 0;
  for (const State state : kStates) {
    if (states[state] == 0) continue;
    const std::string label =
        fmt::format("{} {}", name_of(state), format_share(states[state], states.total()));
    text += fmt::format(
        R"(<rect x="{}" y="53" width="12" height="12" fill="{}"/><text x="{}" y="63">{}</text>)", x,
        colour_of(state), x + kSwatch, xml_text(label));
    x += 2 * kSwatch + kLetter * static_cast<int>(label.size());
  }
  return text;
}

}  // namespace

std::string flame_svg(const Profile& profile, const CallTree& tree, const FlameOptions& options) {
  const TreeNode& root = tree.front();
  int rows = 1;
  Nanos shown = 0;
  for (const TreeNode& node : tree) {
    shown += node.self;
    if (percent(node.total, root.total) < kNarrowestFrame) continue;
    rows = std::max(rows, static_cast<int>(node.depth) + 1);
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
      fmt::arg("width", kWidth), fmt::arg("height", kHeader + rows * kRow + kFooter),
      fmt::arg("title", xml_text(options.title)), fmt::arg("subtitle", xml_text(options.subtitle)),
      fmt::arg("css", embedded_flame_css()), fmt::arg("script", embedded_flame_js()),
      fmt::arg("header", kHeader), fmt::arg("rows", rows), fmt::arg("row", kRow),
      fmt::arg("narrowest_frame", kNarrowestFrame), fmt::arg("narrowest_label", kNarrowestLabel),
      fmt::arg("inverted", options.inverted), fmt::arg("complete", shown == root.total),
      fmt::arg("legend", legend(root.states)),
      fmt::arg("frames", frames(profile, tree, rows, options.inverted)));
}

}  // namespace dwell
