// Follows processes, with their threads and later children, through /proc alone.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>

#include "record/proc/watched_thread.h"

namespace dwell::rootless {

class Poller {
 public:
  Poller(Books& books, bool may_stop);

  enum class Age : std::uint8_t {
    existing,  // Observed from now on, without the children that it has.
    newborn,   // Observed from its birth.
  };
  void follow(Pid pid, Age age);
  bool follows(Pid pid) const { return processes_.contains(pid); }

  void poll();
  // Also at the idle threads whose turn it is not.
  void poll_all();
  void report();
  // Writes what finish() would, and returns the time up to which it did.
  Nanos preview() const;
  void preview_overdue(Nanos age);
  // Looks at every thread once more, and returns the time at which it closed their books.
  Nanos finish();

 private:
  using Threads = std::list<WatchedThread>;

  struct Retired {
    Pid pid{};
    Nanos last_listed = 0;
  };

  void add_threads(const std::shared_ptr<WatchedProcess>& process, Age age);
  Threads::iterator visit(Threads::iterator thread, const WatchedThread::Round& round);
  void retire(const WatchedProcess& process);
  void follow_reused_pids();

  Books& books_;
  std::unique_ptr<Stopper> stopper_;
  Nanos start_ = monotonic_now();
  std::map<Pid, std::shared_ptr<WatchedProcess>> processes_;
  Threads active_;               // Visited at every poll.
  Threads idle_;                 // Visited in turn, the front next.
  std::deque<Retired> retired_;  // Likewise.
};

}  // namespace dwell::rootless
