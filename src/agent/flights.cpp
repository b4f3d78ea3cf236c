#include "agent/flights.h"

#include <unistd.h>

#include "base/fd.h"

namespace dwell::agent {

std::optional<std::string> Flights::take(const SavedWindow& saved, Nanos now) {
  constexpr std::size_t kMostAnHour = 12;
  while (!taken_.empty() && now - taken_.front() > 3600 * kSecond) taken_.pop_front();
  std::optional<std::string> bytes;
  if (!saved.stall) {
    losses_.add("flight recordings that no stall had triggered", 1, "");
  } else if (taken_.size() >= kMostAnHour) {
    losses_.add("flight recordings beyond the twelve of an hour", 1, "");
  } else if (bytes = read_file(saved.path); !bytes) {
    losses_.add("flight recordings that could not be read back from the spool", 1, "");
  } else {
    taken_.push_back(now);
  }
  unlink(saved.path.c_str());
  return bytes;
}

}  // namespace dwell::agent
