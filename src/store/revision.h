// Gives a finished recording better names.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "store/rows.h"

namespace dwell {

struct Revision {
  std::vector<LocationRow> locations;  // Only their frames change.
  std::vector<StackRow> stacks;        // New ones. Those that no path has any more are removed.
  std::vector<PathRow> paths;          // Only their stacks change.
  std::vector<LockRow> locks;          // Only their names change.
};

// Changes a copy, which takes the file's place once it is whole. Open the file as a Recording
// first, which refuses one that holds code. Follows no link. Throws Error.
void revise_recording(const std::string& path, const Revision& revision);

}  // namespace dwell
