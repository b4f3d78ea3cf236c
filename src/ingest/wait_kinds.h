// Asks the view `wait_kinds` about sleeps that are in no recording.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

struct Sleep {
  std::vector<std::string_view> frames;  // Root first.
  std::string syscall;
};

// Whether a thread with nothing to do waits like this. `maybe`: so does one that awaits an answer.
enum class ForWork : std::uint8_t { no, maybe, always };

// The definition of the view.
std::string_view wait_kinds_sql();

// A call takes some 20 ms, and holds no memory afterwards.
std::vector<ForWork> are_for_work(const std::vector<Sleep>& sleeps);

}  // namespace dwell
