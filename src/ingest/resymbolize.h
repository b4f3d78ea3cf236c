// Names a recording's frames afterwards, from the build ids and addresses that it keeps.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "binary/debug_files.h"

namespace dwell {

// Frames are counted by distinct address.
struct Resymbolized {
  struct Missing {
    std::string path;
    std::string build_id;  // Empty if it has none, and so cannot be matched.
    std::size_t frames = 0;
  };

  std::size_t named_frames = 0;     // They had no name.
  std::size_t improved_frames = 0;  // They had one, and gained lines or inlined calls.
  std::size_t named_locks = 0;
  std::vector<Missing> missing;  // Modules that still have frames without names; the most first.
};

// The file is replaced only if something was gained. Throws Error.
Resymbolized resymbolize(const std::string& path, const DebugSearch& search);

}  // namespace dwell
