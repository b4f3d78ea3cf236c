// The threads that perf records speak of: passes each its records, and looks at those that wait.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "perf_abi/records.h"
#include "record/perf/switch_timeline.h"
#include "record/rootless/stack_reader.h"

namespace dwell::rootless {

class TracedThreads {
 public:
  explicit TracedThreads(Books& books) : books_(books) {}

  // A thread that was there before its events were opened.
  void add_existing(Pid pid, Tid tid);
  bool has(Tid tid) const { return threads_.contains(tid); }
  bool has(Pid pid) const { return processes_.contains(pid); }
  std::vector<Tid> tids() const;

  void receive(const perf::Record& record);
  // Records are missing from `since` until now, perhaps with forks, exits and mappings among them.
  void recover(Nanos since);
  // Processes whose last thread has left the events, since the last call.
  std::vector<Pid> take_departed() { return std::exchange(departed_, {}); }

  // At threads that have begun a wait, the longest overdue first.
  void look(std::size_t most);
  void report(Nanos ts);
  void preview(Nanos ts) const;
  void preview_overdue(Tid tid, Nanos ts, Nanos age, Sink& aside);
  void finish(Nanos ts);

 private:
  struct Process {
    std::shared_ptr<StackBounds> bounds;
    std::size_t threads = 0;
    bool refused = false;
  };

  struct Thread {
    Thread(Books& books, const ThreadStart& start, SwitchTimeline::Phase phase,
           Process& its_process);

    // The time that it has spent in run queues after wake-ups, until now.
    Nanos wakeup_delay();

    Pid pid;
    Nanos born;
    Process& process;
    Ledger ledger;
    SwitchTimeline timeline;
    StackReader reader;
    TaskFile stat, schedstat;
    Nanos wakeup_delay_at_look = 0;
    bool awaits_look = false;
  };

  Thread* find(Tid tid);
  Thread& add(const ThreadStart& start, SwitchTimeline::Phase phase);
  void remove(Tid tid, Nanos ts);
  void enqueue(Tid tid, Thread& thread);
  void on_comm(Nanos ts, const perf::Comm& comm);
  void on_switch(const perf::Record& record, const perf::Switch& change);
  void on_sample(const perf::Record& record, const perf::CpuSample& sample);
  void look_at(Thread& thread);
  void count_dropped(std::uint64_t records);

  Books& books_;
  std::unordered_map<Pid, Process> processes_;
  std::unordered_map<Tid, Thread> threads_;
  std::deque<Tid> to_look_at_;
  std::vector<Pid> departed_;
  bool missed_forks_ = false;
  std::uint64_t dropped_in_advance_ = 0;  // Counted before the kernel has announced them.
};

}  // namespace dwell::rootless
