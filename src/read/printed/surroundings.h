// What the readers of printed events share besides the payloads.
#pragma once

#include <cstdint>

#include "read/import.h"

namespace dwell {

// So many unreadable lines above the first record are a prompt or a banner, and are not counted.
inline constexpr std::uint64_t kLongestBanner = 100;

// As Lines::reject(), for an earlier line.
void count_unreadable(Problems& problems, std::uint64_t line);

// Counts a last record that is, or may be, only the start of one.
void count_cut(Problems& problems, std::uint64_t line);

}  // namespace dwell
