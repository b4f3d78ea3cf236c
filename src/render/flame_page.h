// The drawing of a flame graph, whatever its widths and colours mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/flame.h"

namespace dwell {

// Any text may be given.
struct FlamePage {
  struct Band {
    std::string_view colour;
    Nanos width = 0;
  };
  struct Frame {
    std::string name;
    FrameKind kind = FrameKind::own;
    std::uint32_t depth = 0;
    Nanos width = 0;
    std::vector<Band> bands;           // From the left.
    std::vector<std::string> details;  // The lines of its tooltip.
  };
  struct Key {
    std::string_view colour;
    std::string label;
  };

  std::vector<Frame> frames;  // The root first, and each followed by its descendants.
  std::vector<Key> keys;
  bool complete = true;  // No frame was left out.
};

std::string_view colour_of(State state);

std::string flame_page_svg(const FlamePage& page, const FlameOptions& options);

}  // namespace dwell
