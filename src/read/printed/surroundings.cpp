#include "read/printed/surroundings.h"

#include <string>

namespace dwell {

void count_unreadable(Problems& problems, std::uint64_t line) {
  problems.count(
      "unreadable lines", [line] { return "line " + std::to_string(line); },
      "look at that line: other output may have been mixed into the file");
}

void count_cut(Problems& problems, std::uint64_t line) {
  problems.count(
      "records that may be cut short", [line] { return "line " + std::to_string(line); },
      "the file ends within that line: copy it again, whole");
}

}  // namespace dwell
