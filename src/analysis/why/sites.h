// Stacks and thread names, cut down to what tells them apart in a sentence.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/profile.h"

namespace dwell::why {

struct Site {
  std::vector<NameId> functions;  // A few of the program's own, innermost first.
  NameId callee{};                // The library or kernel function that the first one called.
  NameId source{};                // The first one's line.
};

// Without a function if there is no stack.
Site site_of(const Profile& profile, std::uint32_t path);

// "worker-" for worker-12.
std::string_view stem_of(std::string_view thread_name);

}  // namespace dwell::why
