// A recording's lanes. Those that are asked for are read at once, in one scan for each family, and
// all the others in the background. Any thread may use it.
#pragma once

#include <atomic>
#include <bitset>
#include <future>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "analysis/timeline/families.h"

namespace dwell::timeline {

class Index {
 public:
  explicit Index(const Recording& recording);
  ~Index();

  const Layout& layout() const { return layout_; }
  std::string_view name(std::uint32_t id) const { return names_.text(id); }

  // Reads those that are missing. It is quicker than asking for each in turn.
  void prepare(std::span<const LaneKey> keys);
  // The same in the background, unless that is still at an earlier call's.
  void prepare_soon(std::vector<LaneKey> keys);
  bool has(LaneKey key) const { return find(key) != nullptr; }
  // It lasts as long as the index. Empty if the recording has none such.
  const Lane& lane(LaneKey key);

  // Starts on all the others, unless it has. Call it once the first view has its lanes.
  void read_ahead();
  bool is_complete() const;
  // Holds that back while the user steps from event to event. Its low priority is not enough, since
  // DuckDB's threads share the work.
  void note_request();

 private:
  const Lane* find(LaneKey key) const;
  void give_way() const;
  void read(const Recording& recording, Family family, std::span<const std::uint32_t> ids);

  Recording for_requests_;
  Recording for_background_;
  const Layout layout_;
  NameTable names_;
  const Lane empty_;

  std::mutex reading_;  // Of for_requests_. Requests that queue up here mostly want the same lanes.
  mutable std::mutex mutex_;
  std::map<LaneKey, Lane> lanes_;
  std::bitset<kFamilyNames.size()> whole_;

  std::atomic<bool> closing_ = false;
  std::atomic<Nanos> last_request_ = 0;
  std::once_flag started_;
  std::thread background_;
  std::future<void> preparing_;
};

}  // namespace dwell::timeline
