#include "render/flame.h"

#include <fmt/core.h>

#include <array>

#include "render/flame_page.h"
#include "render/numbers.h"
#include "render/weights.h"

namespace dwell {
namespace {

// One band for each state, as wide as its share.
FlamePage::Frame frame_of(const Profile& profile, const TreeNode& node, Nanos whole,
                          bool inverted) {
  const WeightUnit& unit = profile.event().unit;
  FlamePage::Frame frame{
      .name = node.depth == 0 ? "all" : profile.text(node.name),
      .kind = profile.kind(node.name),
      .depth = node.depth,
      .width = node.total,
      .details = {fmt::format("{}, {} of all", format_weight(node.total, unit),
                              format_share(node.total, whole))},
  };
  if (!inverted && node.self > 0) frame.details[0] += ", self " + format_weight(node.self, unit);
  if (!profile.has_states()) {
    frame.bands.push_back({colour_of(State::running), node.total});
    return frame;
  }
  for (const State state : kStates) {
    if (node.states[state] == 0) continue;
    frame.bands.push_back({colour_of(state), node.states[state]});
    frame.details.push_back(fmt::format("{} {} ({})", name_of(state),
                                        format_weight(node.states[state], unit),
                                        format_share(node.states[state], node.total)));
  }
  return frame;
}

}  // namespace

// From Paul Tol's "light" scheme, which is made for colour-blind readers and black labels.
std::string_view colour_of(State state) {
  constexpr std::array<std::string_view, kStates.size()> kColours{
      "#ee8866", "#eedd88", "#ffaabb", "#99ddff", "#77aadd", "#44bb99", "#aaaa00", "#dddddd"};
  return kColours.at(static_cast<std::size_t>(state));
}

std::string flame_svg(const Profile& profile, const CallTree& tree, const FlameOptions& options) {
  const TreeNode& root = tree.front();
  FlamePage page;
  Nanos shown = 0;
  for (const TreeNode& node : tree) {
    shown += node.self;
    page.frames.push_back(frame_of(profile, node, root.total, options.inverted));
  }
  page.complete = shown == root.total;
  for (const State state : kStates) {
    if (root.states[state] == 0 || !profile.has_states()) continue;
    page.keys.push_back(
        {colour_of(state),
         fmt::format("{} {}", name_of(state), format_share(root.states[state], root.total))});
  }
  return flame_page_svg(page, options);
}

}  // namespace dwell
