#include "upload/sender.h"

#include <pthread.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/messages.h"

namespace dwell::upload {

Sender::Sender(Spool& spool, const FleetClient& client, Nanos longest_pause)
    : spool_(spool), client_(client), longest_pause_(longest_pause), thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), "dwell-sender");
}

Sender::~Sender() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }
  client_.interrupt();
  thread_.join();
}

void Sender::notify() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  changed_.notify_all();
}

void Sender::flush(Nanos patience) {
  std::unique_lock lock(mutex_);
  has_news_ = flushing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::nanoseconds(patience), [this] { return !flushing_; });
}

Sender::Figures Sender::figures() const {
  const std::lock_guard lock(mutex_);
  return figures_;
}

std::optional<Nanos> Sender::send(const Spool::Entry& entry) {
  const auto note = [&](const Error& error) {
    const std::lock_guard lock(mutex_);
    ++figures_.failures;
    if (std::exchange(figures_.trouble, error.what()) == error.what() || closing_) return;
    say(std::string("uploads wait in the spool: ") + error.what(), error.remedy());
  };
  try {
    client_.send(entry.body, entry.clock.now());
  } catch (const Declined& error) {
    if (!error.is_final()) {
      note(error);
      return error.retry_after();
    }
    warn(std::string("dropped an upload: ") + error.what(), error.remedy());
    spool_.drop(entry, "uploads that the server refused");
    return std::nullopt;
  } catch (const Error& error) {
    note(error);
    return 0;
  }
  spool_.remove(entry);
  const std::lock_guard lock(mutex_);
  ++figures_.uploads;
  figures_.bytes += entry.body.size();
  if (!std::exchange(figures_.trouble, {}).empty()) say("the server takes uploads again");
  return std::nullopt;
}

void Sender::run() {
  std::minstd_rand random(std::random_device{}());
  Nanos pause = 0;
  std::unique_lock lock(mutex_);
  while (!closing_) {
    has_news_ = false;
    const bool is_for_flush = flushing_;
    lock.unlock();
    const std::optional<Spool::Entry> entry = spool_.oldest();
    const std::optional<Nanos> asked = entry ? send(*entry) : std::nullopt;
    lock.lock();
    if (is_for_flush && (asked || !entry)) {
      flushing_ = false;
      changed_.notify_all();
    }
    if (!asked) {
      pause = 0;
      if (!entry) changed_.wait(lock, [this] { return has_news_ || closing_; });
      continue;
    }
    // At random, or a whole fleet would come back in the same second.
    pause = std::min(std::max(2 * pause, kSecond), longest_pause_);
    const Nanos rest = *asked + std::uniform_int_distribution<Nanos>(pause / 4, pause)(random);
    changed_.wait_for(lock, std::chrono::nanoseconds(rest),
                      [this] { return flushing_ || closing_; });
  }
}

}  // namespace dwell::upload
