#include "symbolize/cached_debug_info.h"

#include <algorithm>
#include <mutex>

namespace dwell {
namespace {

// Beyond this many, only idle ones are dropped: reading busy ones again and again would be slow.
constexpr std::size_t kAlwaysKept = 12;
constexpr std::uint64_t kLookupsUntilIdle = 1000;

std::mutex mutex;  // Held for a whole lookup, since any thread may drop any other's.
std::vector<CachedDebugInfo*> loaded;  // The least recently used first.
std::uint64_t lookups = 0;

}  // namespace

CachedDebugInfo::~CachedDebugInfo() {
  const std::lock_guard lock(mutex);
  std::erase(loaded, this);
}

std::vector<SourceFrame> CachedDebugInfo::frames_at(FileAddress address) {
  const std::lock_guard lock(mutex);
  last_lookup_ = ++lookups;
  if (!info_) info_.emplace(origin_, file_, search_);
  std::erase(loaded, this);
  loaded.push_back(this);
  while (loaded.size() > kAlwaysKept && lookups - loaded[0]->last_lookup_ > kLookupsUntilIdle) {
    loaded[0]->info_.reset();
    loaded.erase(loaded.begin());
  }
  std::vector<SourceFrame> frames = info_->frames_at(address);
  file_.release_pages();
  return frames;
}

}  // namespace dwell
