// A module's DebugInfo, which is dropped while many others are in use and read again on demand.
// Each takes a few megabytes, and a recording of a whole machine meets hundreds of modules.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbolize/debug_info.h"

namespace dwell {

class CachedDebugInfo {
 public:
  // All three must outlive the object.
  CachedDebugInfo(const ModuleOrigin& origin, const ElfFile& file, const DebugSearch& search)
      : origin_(origin), file_(file), search_(search) {}
  CachedDebugInfo(const CachedDebugInfo&) = delete;
  CachedDebugInfo& operator=(const CachedDebugInfo&) = delete;
  ~CachedDebugInfo();

  std::vector<SourceFrame> frames_at(FileAddress address);

 private:
  const ModuleOrigin& origin_;
  const ElfFile& file_;
  const DebugSearch& search_;
  std::optional<DebugInfo> info_;
  std::uint64_t last_lookup_ = 0;
};

}  // namespace dwell
