// The critical path of one wait, as a course over threads and time.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/why/stories.h"

namespace dwell::timeline {

struct Course {
  std::vector<why::Segment> segments;  // In order of time.
  // If so there were too many, and each slice of time went to the thread that had most of it.
  bool coarse = false;
  why::Group group;  // Exact in either case.
  std::vector<why::Story> stories;
};

Course course_of(const Recording& recording, Profile& profile, const why::Window& window,
                 std::size_t most_segments);

}  // namespace dwell::timeline
