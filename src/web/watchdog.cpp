#include "web/watchdog.h"

#include <chrono>

namespace dwell {

QueryWatchdog::QueryWatchdog(std::function<bool()> abandoned)
    : abandoned_(std::move(abandoned)), thread_([this] { watch(); }) {}

QueryWatchdog::~QueryWatchdog() {
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

const Recording& QueryWatchdog::connect(const Recording& recording) {
  Recording sibling = recording.sibling();
  const std::lock_guard lock(mutex_);
  return connections_.emplace_back(std::move(sibling));
}

void QueryWatchdog::watch() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, std::chrono::milliseconds(20), [this] { return done_; })) {
    if (!fired_ && !abandoned_()) continue;
    fired_ = true;
    // Again and again, since DuckDB forgets an interrupt that comes between two statements.
    for (const Recording& connection : connections_) connection.interrupt();
  }
}

}  // namespace dwell
