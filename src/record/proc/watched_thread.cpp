#include "record/proc/watched_thread.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"

namespace dwell::rootless {
namespace {

// Counters leap when another thread takes over this one's id in an exec.
template <class Number>
Number growth(Number before, Number after) {
  return after > before ? after - before : 0;
}

}  // namespace

std::vector<Pid> WatchedThread::children_in(std::string_view text) {
  std::vector<Pid> pids;
  while (const auto pid = parse_integer<std::int32_t>(take_word(text))) pids.push_back(Pid{*pid});
  std::sort(pids.begin(), pids.end());
  return pids;
}

WatchedThread::WatchedThread(Books& books, Stopper* stopper,
                             std::shared_ptr<WatchedProcess> process, Tid tid,
                             std::string_view name, Origin origin)
    : books_(books),
      stopper_(stopper),
      process_(std::move(process)),
      tid_(tid),
      ledger_(books, {origin.ts, process_->pid(), tid, name}),
      timeline_(ledger_, origin.ts),
      reader_(process_->pid(), tid, process_->bounds(), books.options().stack_bytes),
      schedstat_(process_->pid(), tid, "schedstat"),
      status_(process_->pid(), tid, "status"),
      children_file_(process_->pid(), tid, "children"),
      counters_(origin.counters),
      voluntary_switches_(origin.voluntary_switches),
      children_(std::move(origin.children)) {}

std::optional<SchedStat> WatchedThread::read_counters() {
  const std::optional<std::string_view> text = schedstat_.read();
  return text ? parse_schedstat(*text) : std::nullopt;
}

std::optional<Status> WatchedThread::read_status() {
  const std::optional<std::string_view> text = status_.read();
  return text ? parse_status(*text) : std::nullopt;
}

// A poller that has much to do is slow too, but each thread's turn is then still a fair sample.
bool WatchedThread::was_neglected(Nanos now, const Round& round) const {
  // The poller rests for three times as long as it works.
  constexpr Nanos kTimePerCpuTime = 5;
  const Nanos excess = now - timeline_.latest() - round.longest_gap;
  return excess > 0 && excess > kTimePerCpuTime * (thread_cpu_time() - poller_cpu_time_);
}

// The few stacks from either side of such a gap cannot stand for it.
void WatchedThread::give_up_time(Nanos now) {
  timeline_.blind(now);
  books_.sink().on(Loss{"gaps in a thread's polls, while dwell was suspended or had no CPU", 1,
                        "give dwell more CPU time, or record as root"});
}

WatchedThread::News WatchedThread::visit(const Round& round) {
  const bool stopping = stop_ && !stop_->done;
  const Nanos now = monotonic_now();
  const std::optional<SchedStat> before = read_counters();
  const bool neglected = was_neglected(now, round) && before != counters_;
  poller_cpu_time_ = round.cpu_time;
  if (neglected) give_up_time(now);
  if (!before) return {.exited = true};
  if (settled_in_wait_ && *before == counters_) {
    timeline_.add({.ts = now, .waiting = true});
    return {};
  }

  // A thread that was not given a CPU between two reads of its counters has not moved.
  SnapshotPtr look = reader_.look();
  const SchedStat counters = look ? read_counters().value_or(*before) : *before;
  const bool was_off_cpu = look && !reader_.refused();
  if (counters.arrivals != before->arrivals) look = nullptr;
  const std::optional<Status> status = read_status();
  if (!status) return {.exited = true};
  const State state = wait_state_of(status->letter);
  const bool held_by_us = stopping && (status->letter == 't' || status->letter == 'R');
  const bool waiting = !held_by_us && (was_off_cpu || state != State::unknown);
  settled_in_wait_ = false;
  if (look && waiting) {
    look->state = state;
    look->wchan = reader_.wchan();
    settled_in_wait_ = state != State::unknown && !stopping && read_counters() == counters;
    if (!settled_in_wait_) look->wchan.clear();
  }

  if (look && process_->would_misname(tid_, *look)) {
    look->registers = {};
    look->bytes.clear();
    settled_in_wait_ = false;
  }

  const bool dead = is_dead(status->letter);
  if (reader_.refused() && status->mapped_kb != 0) process_->stacks_were_refused();
  const Snapshot* latest = look || stopping || !stop_ ? look.get() : stop_->snapshot.get();
  if (!process_->update(tid_, *status, latest, now)) settled_in_wait_ = false;
  update_name(*status);
  if (neglected && !stopping) stop_ = nullptr;
  if (!stopping) collect_stop(now, status->mapped_kb == 0);
  const bool moved = counters.arrivals != counters_.arrivals;
  if (neglected) {
    counters_ = counters;
    voluntary_switches_ = status->voluntary_switches;
  }
  timeline_.add({.ts = now,
                 .run = growth(counters_.run, counters.run),
                 .delay = growth(counters_.delay, counters.delay),
                 .waits_begun = std::max<std::uint64_t>(own_waits_in(*status, stopping),
                                                        waiting && moved && !dead),
                 .waiting = waiting && !dead,
                 .look = waiting ? look : nullptr});
  counters_ = counters;
  last_change_ = now;
  if (!waiting && !dead) request_stop(now);

  News news{.exited = dead, .threads_changed = status->threads != process_->tids.size()};
  find_children(news);
  return news;
}

// The kernel counts our stops among the thread's waits, and its death as well.
std::uint64_t WatchedThread::own_waits_in(const Status& status, bool stopping) {
  std::uint64_t waits = growth(voluntary_switches_, status.voluntary_switches);
  voluntary_switches_ = status.voluntary_switches;
  if (waits > 0 && std::exchange(stop_uncounted_, false)) --waits;
  if (waits > 0 && is_dead(status.letter)) --waits;
  stop_uncounted_ = stop_uncounted_ && stopping;
  return waits;
}

void WatchedThread::update_name(const Status& status) {
  if (status.escaped_name == escaped_name_) return;
  escaped_name_ = status.escaped_name;
  if (const std::optional<Stat> stat = stat_of(process_->pid(), tid_)) ledger_.rename(stat->name);
}

void WatchedThread::find_children(News& news) {
  std::vector<Pid> children = children_in(children_file_.read().value_or(""));
  std::set_difference(children.begin(), children.end(), children_.begin(), children_.end(),
                      std::back_inserter(news.children));
  children_ = std::move(children);
}

void WatchedThread::collect_stop(Nanos now, bool exiting) {
  const std::shared_ptr<Stop> stop = std::exchange(stop_, nullptr);
  if (!stop) return;
  if (stop->refused && !exiting && !reader_.refused()) process_->stop_was_refused();
  if (!stop->snapshot || !process_->same_code_since(stop->snapshot->ts)) return;
  if (process_->would_misname(tid_, *stop->snapshot)) return;
  stop->snapshot->ts = now;  // Its code may be among the mappings that we have only just reported.
  timeline_.saw_running(stop->snapshot);
}

void WatchedThread::request_stop(Nanos now) {
  if (stopper_ == nullptr || stop_ || reader_.refused()) return;
  if (counters_.run < run_before_next_stop_ || process_->may_be_about_to_exec(now)) return;
  auto stop = std::make_shared<Stop>();
  stop->tid = tid_;
  stop->main_stack_end = process_->bounds()->main_stack_end(tid_);
  stop->stack_limit = books_.options().stack_bytes;
  if (!stopper_->request(stop)) return;
  stop_ = std::move(stop);
  stop_uncounted_ = true;
  // A thread that is short of CPU must not spend each of its turns on being stopped.
  run_before_next_stop_ = counters_.run + books_.period() / 4;
}

}  // namespace dwell::rootless
