// A flame graph as one SVG file. It is whole without its script, which adds zoom and search.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/call_tree.h"

namespace dwell {

// Browsers stay quick up to about this many frames.
inline constexpr std::size_t kMostFlameFrames = 20'000;

struct FlameOptions {
  std::string title;
  std::string subtitle;
  bool inverted = false;  // The tree is from callees, and hangs from the top.
};

std::string flame_svg(const Profile& profile, const CallTree& tree, const FlameOptions& options);

}  // namespace dwell
