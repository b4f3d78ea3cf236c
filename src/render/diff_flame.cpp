#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "render/diff.h"
#include "render/flame_page.h"
#include "render/weights.h"

namespace dwell {
namespace {

// Orange and blue, which colour-blind readers tell apart.
constexpr std::string_view kMore = "#f08a4b";
constexpr std::string_view kLess = "#64a8e0";
constexpr std::string_view kNoise = "#f3ecc8";
constexpr std::string_view kSame = "#dedede";

struct Node {
  std::uint32_t name = 0;
  std::uint32_t depth = 0;
  std::size_t parent = 0;
  Change self;
  Change total;
  Nanos width = 0;
};

// The stacks are sorted, so each shares a beginning with the one before it and with no other node.
std::vector<Node> tree_of(const Diff& diff) {
  std::vector<Node> nodes(1);
  std::vector<std::size_t> path{0};
  for (const Diff::Row& row : diff.whole_stacks) {
    for (std::uint32_t depth = 1; depth <= row.stack.size(); ++depth) {
      if (depth < path.size() && nodes[path[depth]].name == row.stack[depth - 1]) continue;
      path.resize(depth);
      nodes.push_back({row.stack[depth - 1], depth, path.back()});
      path.push_back(nodes.size() - 1);
    }
    nodes[path[row.stack.size()]].self += row.change;
  }
  for (std::size_t i = nodes.size(); i-- > 0;) {
    Node& node = nodes[i];
    node.total += node.self;
    node.width += std::llround(std::max(node.self.before, node.self.after));
    if (i == 0) break;
    nodes[node.parent].total += node.total;
    nodes[node.parent].width += node.width;
  }
  return nodes;
}

// The widest that is left out. No node is wider than its parent, so what remains is a tree.
Nanos width_limit(const std::vector<Node>& nodes) {
  if (nodes.size() <= kMostFlameFrames) return 0;
  std::vector<Nanos> widths;
  widths.reserve(nodes.size());
  for (const Node& node : nodes) widths.push_back(node.width);
  std::nth_element(widths.begin(), widths.begin() + kMostFlameFrames, widths.end(),
                   std::greater<>());
  return widths[kMostFlameFrames];
}

FlamePage::Frame frame_of(const Diff& diff, const Node& node) {
  const Change& change = node.total;
  const Nanos size = std::min<Nanos>(std::llround(std::abs(change.delta())), node.width);
  const std::string_view colour = change.within_noise() ? kNoise
                                  : change.delta() > 0  ? kMore
                                                        : kLess;
  FlamePage::Frame frame{
      .name = node.depth == 0 ? "all" : diff.names[node.name].text,
      .kind = node.depth == 0 ? FrameKind::marker : diff.names[node.name].kind,
      .depth = node.depth,
      .width = node.width,
      .bands = {{colour, size}, {kSame, node.width - size}},
      .details = {describe_change(change, diff.event.unit)},
  };
  if (change.variance > 0) {
    frame.details.push_back(
        fmt::format("{} sampling noise of \u00b1{}", change.within_noise() ? "within" : "beyond",
                    format_weight(std::llround(change.noise()), diff.event.unit)));
  }
  return frame;
}

}  // namespace

std::string diff_flame_svg(const Diff& diff, const FlameOptions& options) {
  const std::vector<Node> nodes = tree_of(diff);
  const Nanos limit = width_limit(nodes);
  const bool time = diff.event.unit.kind == WeightUnit::Kind::time;
  FlamePage page{.keys = {{kMore, time ? "more time" : "more"},
                          {kLess, time ? "less time" : "less"},
                          {kNoise, "a difference within sampling noise"},
                          {kSame, "unchanged"}},
                 .complete = limit == 0};
  for (const Node& node : nodes) {
    if (node.depth == 0 || node.width > limit) page.frames.push_back(frame_of(diff, node));
  }
  return flame_page_svg(page, options);
}

}  // namespace dwell
