#include "analysis/timeline/index.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

namespace dwell::timeline {

Index::Index(const Recording& recording)
    : for_requests_(recording.sibling()),
      for_background_(recording.sibling()),
      layout_(for_requests_) {}

Index::~Index() {
  closing_ = true;
  if (preparing_.valid()) preparing_.wait();
  if (background_.joinable()) background_.join();
}

const Lane* Index::find(LaneKey key) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = lanes_.find(key); found != lanes_.end()) return &found->second;
  return whole_.test(raw(key.family)) ? &empty_ : nullptr;
}

void Index::note_request() { last_request_ = monotonic_now(); }

void Index::give_way() const {
  constexpr Nanos kQuiet = 120 * kMillisecond;
  while (!closing_ && monotonic_now() - last_request_ < kQuiet) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(kQuiet / 4));
  }
}

// A lane that is there already stays, since a request may be reading it.
void Index::read(const Recording& recording, Family family, std::span<const std::uint32_t> ids) {
  const auto between_pieces = [&] {
    if (&recording == &for_background_) give_way();
    if (closing_) throw Error("the timeline was closed");
  };
  std::map<LaneKey, Lane> read =
      read_lanes({recording, layout_, names_, between_pieces}, family, ids);
  for (const std::uint32_t id : ids) read[{family, id}];
  const std::lock_guard lock(mutex_);
  lanes_.merge(read);
  if (ids.empty()) whole_.set(raw(family));
  if (!is_of_device(family)) return;
  for (const Family also : {Family::requests, Family::depth, Family::throughput}) {
    whole_.set(raw(also));
  }
}

void Index::prepare(std::span<const LaneKey> keys) {
  for (std::size_t code = 0; code < kFamilyNames.size(); ++code) {
    const auto family = static_cast<Family>(code);
    const auto missing = [&] {
      std::vector<std::uint32_t> ids;
      for (const LaneKey key : keys) {
        if (key.family == family && find(key) == nullptr) ids.push_back(key.id);
      }
      return ids;
    };
    if (missing().empty()) continue;
    const std::lock_guard lock(reading_);
    std::vector<std::uint32_t> ids = missing();
    if (ids.empty()) continue;
    if (family >= Family::busy) ids.clear();
    read(for_requests_, family, ids);
  }
}

// A failure is dropped: a request that needs the lane meets it too.
void Index::prepare_soon(std::vector<LaneKey> keys) {
  const std::lock_guard lock(mutex_);
  if (preparing_.valid() &&
      preparing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  preparing_ =
      std::async(std::launch::async, [this, wanted = std::move(keys)] { prepare(wanted); });
}

const Lane& Index::lane(LaneKey key) {
  if (const Lane* found = find(key)) return *found;
  prepare({&key, 1});
  return *find(key);
}

void Index::read_ahead() {
  std::call_once(started_, [this] {
    background_ = std::thread([this] {
      constexpr int kNice = 10;
      setpriority(PRIO_PROCESS, gettid(), kNice);
      try {
        for (std::size_t code = 0; code < kFamilyNames.size(); ++code) {
          std::unique_lock lock(mutex_);
          if (whole_.test(code)) continue;
          lock.unlock();
          read(for_background_, static_cast<Family>(code), {});
        }
      } catch (const std::exception&) {
        // A request that needs the lane meets the same error, and reports it.
      }
    });
  });
}

bool Index::is_complete() const {
  const std::lock_guard lock(mutex_);
  return whole_.all();
}

}  // namespace dwell::timeline
