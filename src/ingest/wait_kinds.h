// Asks the view `wait_kinds` about sleeps that are in no recording.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dwell {

struct Sleep {
  std::vector<std::string_view> frames;  // Root first.
  std::string syscall;
};

// For each, whether a thread with nothing to do waits like this. A call takes some 20 ms, and holds
// no memory afterwards.
std::vector<bool> are_for_work(const std::vector<Sleep>& sleeps);

}  // namespace dwell
