#include "fleet/frame_namer.h"

#include <atomic>
#include <unordered_map>

#include "symbolize/symbolizer.h"

namespace dwell::fleet {
namespace {

// A debug file may be put in place at any time.
constexpr Nanos kLookAgainAfter = 10 * kSecond;
constexpr Nanos kCloseAfter = 600 * kSecond;
constexpr std::size_t kMostRemembered = 1'000'000;

}  // namespace

struct FrameNamer::DebugFile {
  std::mutex mutex;
  std::atomic<Nanos> last_used = 0;
  std::optional<Nanos> last_search;
  std::optional<ModuleSymbolizer> symbolizer;
  std::unordered_map<std::uint64_t, std::string> names;

  void search(const std::string& build_id, const DebugSearch& places) {
    if (symbolizer || (last_search && monotonic_now() - *last_search < kLookAgainAfter)) return;
    const ModuleOrigin origin{.path = build_id, .build_id = build_id};
    if (std::unique_ptr<ElfFile> file = find_debug_file(origin, nullptr, places)) {
      symbolizer.emplace(origin, std::move(file), DebugSearch{.own_symbols_only = true});
    }
    last_search = monotonic_now();
  }

  const std::string& name_at(std::uint64_t address) {
    if (names.size() > kMostRemembered) names.clear();
    const auto [entry, is_new] = names.try_emplace(address);
    if (is_new && symbolizer) {
      const std::vector<SourceFrame> frames = symbolizer->frames_at(FileAddress{address});
      if (!frames.empty()) entry->second = frames.front().function;
    }
    return entry->second;
  }
};

std::shared_ptr<FrameNamer::DebugFile> FrameNamer::file_of(const std::string& build_id) {
  const Nanos now = monotonic_now();
  const std::lock_guard lock(mutex_);
  auto found = files_.find(build_id);
  if (found == files_.end()) {
    constexpr std::size_t kSweepEvery = 64;
    if (files_.size() % kSweepEvery == 0) {
      std::erase_if(files_,
                    [&](const auto& entry) { return now - entry.second->last_used > kCloseAfter; });
    }
    found = files_.emplace(build_id, std::make_shared<DebugFile>()).first;
  }
  found->second->last_used = now;
  return found->second;
}

void FrameNamer::name(std::span<upload::StackFrame> frames) {
  std::map<std::string, std::vector<upload::StackFrame*>> by_module;
  for (upload::StackFrame& frame : frames) {
    if (!frame.build_id.empty()) by_module[frame.build_id].push_back(&frame);
  }
  for (const auto& [build_id, unnamed] : by_module) {
    const std::shared_ptr<DebugFile> file = file_of(build_id);
    const std::lock_guard lock(file->mutex);
    file->search(build_id, search_);
    if (!file->symbolizer) continue;
    for (upload::StackFrame* frame : unnamed) {
      const std::string& name = file->name_at(frame->address);
      if (!name.empty()) *frame = {name};
    }
  }
}

}  // namespace dwell::fleet
