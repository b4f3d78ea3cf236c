#include "record/proc/poller.h"

#include <algorithm>

namespace dwell::rootless {
namespace {

constexpr Nanos kIdleAfter = 20 * kMillisecond;
// Most programs have fewer idle threads than this, and then each is seen at every poll.
constexpr std::size_t kIdleVisitsPerPoll = 16;
// A visit that is later than this makes a gap in the recording.
constexpr Nanos kLongestDelay = kSecond;

template <class Parse>
auto read_once(Pid pid, Tid tid, const char* name, Parse parse) {
  return parse(TaskFile(pid, tid, name).read().value_or(""));
}

}  // namespace

Poller::Poller(Books& books, bool may_stop)
    : books_(books), stopper_(may_stop ? std::make_unique<Stopper>() : nullptr) {}

void Poller::follow(Pid pid, Age age) {
  if (follows(pid)) return;
  const auto process = std::make_shared<WatchedProcess>(pid, books_.sink());
  add_threads(process, age);
  if (process->live_threads > 0) processes_.emplace(pid, process);
}

void Poller::add_threads(const std::shared_ptr<WatchedProcess>& process, Age age) {
  const Pid pid = process->pid();
  for (const Tid tid : threads_of(pid)) {
    if (process->tids.contains(tid)) continue;
    const std::optional<Stat> stat = stat_of(pid, tid);
    const std::optional<SchedStat> counters = read_once(pid, tid, "schedstat", parse_schedstat);
    if (!stat || !counters) continue;
    // One that ended a moment ago may linger. Only the first thread does so for long.
    const bool is_first = tid == main_thread_of(pid);
    if (stat->exiting && !is_first) continue;
    process->tids.insert(tid);
    if (stat->exiting && age == Age::existing) continue;

    WatchedThread::Origin origin{.ts = monotonic_now()};
    if (age == Age::newborn) {
      origin.ts = std::max(start_, origin.ts - counters->run - counters->delay);
    } else {
      origin.counters = *counters;
      origin.voluntary_switches =
          read_once(pid, tid, "status", parse_status).value_or(Status{}).voluntary_switches;
      origin.children = read_once(pid, tid, "children", WatchedThread::children_in);
    }
    active_.emplace_back(books_, stopper_.get(), process, tid, stat->name, std::move(origin));
    ++process->live_threads;
  }
}

void Poller::poll() {
  if (active_.empty() && idle_.empty()) return;
  const auto turns = static_cast<Nanos>((active_.size() + idle_.size()) / kIdleVisitsPerPoll + 1);
  const WatchedThread::Round round{thread_cpu_time(),
                                   kLongestDelay + 2 * turns * books_.base_period()};
  for (std::size_t left = std::min(idle_.size(), kIdleVisitsPerPoll); left > 0; --left) {
    active_.splice(active_.end(), idle_, idle_.begin());
  }
  // Threads that are found on the way join the end of the list, and are visited too.
  for (auto next = active_.begin(); next != active_.end();) next = visit(next, round);
  follow_reused_pids();
}

void Poller::poll_all() {
  active_.splice(active_.end(), idle_);
  poll();
}

Poller::Threads::iterator Poller::visit(Threads::iterator thread,
                                        const WatchedThread::Round& round) {
  const WatchedThread::News news = thread->visit(round);
  const std::shared_ptr<WatchedProcess> process = thread->process();
  for (const Pid child : news.children) follow(child, Age::newborn);
  if (news.threads_changed || news.exited) add_threads(process, Age::newborn);

  const auto next = std::next(thread);
  if (news.exited) {
    // It ended at some time since we last saw it.
    thread->finish((thread->last_visit() + monotonic_now()) / 2, true);
    if (thread->tid() != main_thread_of(process->pid())) process->tids.erase(thread->tid());
    active_.erase(thread);
    if (--process->live_threads == 0) retire(*process);
  } else if (thread->idle_time() > kIdleAfter) {
    idle_.splice(idle_.end(), active_, thread);
  }
  return next;
}

// A process lives on without any of the threads that we knew if one of them has called exec, and
// so taken the id of the first.
void Poller::retire(const WatchedProcess& process) {
  const Pid pid = process.pid();
  processes_.erase(pid);
  const std::optional<Stat> stat = stat_of(pid, main_thread_of(pid));
  if (stat && !stat->exiting) follow(pid, Age::existing);
  if (!follows(pid)) retired_.push_back({pid, monotonic_now()});
}

// If a child gets the pid of one that was reaped since the last poll, its parent's list of children
// looks as it did.
void Poller::follow_reused_pids() {
  constexpr Nanos kWatchedFor = 100 * kMillisecond;
  for (std::size_t left = std::min(retired_.size(), 4 + retired_.size() / 64); left > 0; --left) {
    Retired old = retired_.front();
    retired_.pop_front();
    const Nanos now = monotonic_now();
    const std::optional<Stat> stat = stat_of(old.pid, main_thread_of(old.pid));
    if (stat && !follows(stat->parent)) continue;
    if (stat && !stat->exiting) {
      follow(old.pid, Age::newborn);
      continue;
    }
    if (stat) old.last_listed = now;
    if (now - old.last_listed < kWatchedFor) retired_.push_back(old);
  }
}

void Poller::report() {
  for (Threads* list : {&active_, &idle_}) {
    for (WatchedThread& thread : *list) thread.report();
  }
}

Nanos Poller::preview() const {
  const Nanos now = monotonic_now();
  for (const Threads* list : {&active_, &idle_}) {
    for (const WatchedThread& thread : *list) thread.preview(now);
  }
  return now;
}

void Poller::preview_overdue(Nanos age) {
  for (Threads* list : {&active_, &idle_}) {
    for (WatchedThread& thread : *list) thread.preview_overdue(age);
  }
}

Nanos Poller::finish() {
  if (stopper_) stopper_->close();
  poll_all();
  const Nanos end = monotonic_now();
  for (Threads* list : {&active_, &idle_}) {
    for (WatchedThread& thread : *list) thread.finish(end, false);
    list->clear();
  }
  return end;
}

}  // namespace dwell::rootless
