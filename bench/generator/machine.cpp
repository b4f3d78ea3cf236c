#include "generator/machine.h"

#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <queue>
#include <random>

#include "generator/code.h"
#include "ingest/trace/cpus.h"
#include "ingest/trace/spans.h"

namespace dwell::generator {
namespace {

struct Habit {
  const char* call;
  State state;
  WakerKind waker;
  const char* interrupt;
};
// The ways to wait. Call ids count from 1 through these, and then through kQuickCalls.
constexpr std::array kHabits{
    Habit{"futex", State::sleeping, WakerKind::thread, nullptr},
    Habit{"epoll_wait", State::sleeping, WakerKind::network, "NET_RX"},
    Habit{"pread64", State::iowait, WakerKind::disk, "nvme0q1"},
    Habit{"clock_nanosleep", State::sleeping, WakerKind::timer, "local_timer"}};
constexpr std::array kQuickCalls{"recvfrom", "sendto", "write", "madvise", "epoll_ctl", "fstat"};
constexpr std::array kPrograms{"frontend", "store", "indexer", "cache", "billing"};
constexpr int kThreadsPerProcess = 125;
constexpr int kSites = 400;
constexpr Nanos kPeriod = 10 * kMillisecond;
constexpr std::size_t kBatchBytes = 64'000'000;

class Machine {
 public:
  Machine(int cpus, int threads) : threads_(threads), cpus_(cpus) {
    for (int i = 0; i < threads; ++i) {
      Thread& thread = threads_[i];
      thread.id = ThreadId(i + 1);
      thread.pid = Pid(1000 + i - i % kThreadsPerProcess);
      thread.tid = Tid(1000 + i);
      thread.state = State::sleeping;
      // A few threads do most of the work, as on a real machine.
      const auto rank = static_cast<double>(std::int64_t{i} * 7919 % threads);
      thread.usual_sleep = 2e5 * (1 + rank * 5.12 / cpus);
      due_.emplace(about(thread.usual_sleep), &thread);
    }
    for (const Habit& habit : kHabits) name_call(habit.call);
    for (const char* call : kQuickCalls) name_call(call);
    batch_.trace.devices = {{"nvme0n1", ""}, {"nvme1n1", ""}};
  }

  void run(Writer& writer, std::int64_t events) {
    while (events_ < events) {
      Thread& thread = *due_.top().second;
      now_ = std::max(now_, due_.top().first);
      due_.pop();
      if (thread.state == State::running) {
        step(thread);
      } else {
        wake(thread);
      }
      if (batch_.trace.bytes() > kBatchBytes) flush(writer);
    }
    finish();
    flush(writer);
  }

 private:
  struct Thread : TracedThread {
    double usual_sleep = 0;
    std::size_t habit = 0;
    WaitRow wait;
    StateTimes times;
  };
  struct Processor {
    Thread* running = nullptr;
    std::deque<Thread*> queue;
  };

  double chance() { return std::uniform_real_distribution<>()(random_); }
  std::size_t below(std::size_t count) { return random_() % count; }
  Nanos about(double mean) {
    return static_cast<Nanos>(mean * (0.1 - 0.9 * std::log1p(-chance())));
  }
  // Whether a stretch gets a stack.
  bool chosen(Nanos dur) { return chance() * kPeriod < static_cast<double>(dur); }

  void name_call(const char* name) {
    batch_.trace.call_names.push_back({CallNameId(batch_.trace.call_names.size() + 1), name});
  }

  PathId path(const Thread& thread, const std::vector<std::string>& leaves) {
    std::vector<std::string> frames{"clone3", "start_thread", "serve"};
    const std::uint64_t site = (raw(thread.id) * 3 + below(4)) % kSites;
    for (std::uint64_t part = 8; part > 0; --part)
      frames.push_back(function_name(site / part + part));
    frames.insert(frames.end(), leaves.begin(), leaves.end());
    return code_.path(batch_, frames);
  }

  void enter(Thread& thread, std::size_t call) {
    if (arguments_ == 0 || below(50) == 0) {
      batch_.trace.arguments.push_back({ArgumentsId{++arguments_}, {below(900), random_() >> 17}});
    }
    thread.in_call = true;
    thread.call = {.ts = now_,
                   .thread = thread.id,
                   .arguments = ArgumentsId(arguments_ - below(std::min(arguments_, 500U))),
                   .name = CallNameId(call + 1),
                   .cpu = thread.cpu};
    ++events_;
  }

  void leave(Thread& thread) {
    CallRow& call = thread.call;
    call.dur = now_ - call.ts;
    call.returned = true;
    call.result = below(200) == 0 ? -EAGAIN : static_cast<std::int64_t>(below(4096));
    batch_.trace.calls.push_back(call);
    thread.in_call = false;
    ++events_;
  }

  void step(Thread& thread) {
    if (thread.in_call) {
      leave(thread);
      const Nanos work = about(40'000);
      if (chosen(work)) {
        batch_.samples.push_back({now_, kPeriod, kPeriod, thread.id, State::running,
                                  path(thread, {function_name(kSites + below(20))})});
      }
      due_.emplace(now_ + work, &thread);
    } else if (below(3) > 0) {
      enter(thread, kHabits.size() + below(kQuickCalls.size()));
      due_.emplace(now_ + about(below(100'000) == 0 ? 3e6 : 3000), &thread);
    } else {
      block(thread);
    }
  }

  void block(Thread& thread) {
    constexpr std::array kMix{0, 0, 0, 0, 0, 0, 1, 1, 2, 3};
    thread.habit = kMix.at(below(kMix.size()));
    const Habit& habit = kHabits.at(thread.habit);
    enter(thread, thread.habit);
    spans_.leave_cpu(thread, ++now_, habit.state);
    const double tide = 1.2 + 0.5 * std::sin(static_cast<double>(now_) / 4e8);
    const double usual = habit.state == State::iowait ? 150'000 : thread.usual_sleep * tide;
    due_.emplace(now_ + about(below(200'000) == 0 ? 1e8 : usual), &thread);
    Processor& cpu = cpus_[thread.cpu];
    Thread* next = nullptr;
    if (!cpu.queue.empty()) {
      next = cpu.queue.front();
      cpu.queue.pop_front();
    }
    switch_to(thread.cpu, next);
  }

  void switch_to(Cpu number, Thread* next) {
    Processor& cpu = cpus_[number];
    idle_.switched(number, now_, {cpu.running == nullptr, cpu.running}, {next == nullptr, next});
    cpu.running = next;
    ++events_;
    if (next == nullptr) return;
    WaitRow& wait = next->wait;
    wait.dur = now_ - wait.ts;
    wait.runqueue_ns = now_ - next->since;
    spans_.run(*next, now_, number);
    due_.emplace(now_ + about(1500), next);
    if (!chosen(wait.dur)) return;
    wait.weight = std::max(wait.dur, kPeriod);
    wait.syscall = kHabits.at(next->habit).call;
    wait.path = path(*next, {*wait.syscall, "do_" + *wait.syscall + "_[k]", "schedule_[k]"});
    if (wait.waker_thread) {
      wait.waker_path = path(threads_[raw(*wait.waker_thread) - 1],
                             {"pthread_cond_signal", "futex_wake_[k]", "try_to_wake_up_[k]"});
    }
    batch_.waits.push_back(wait);
  }

  // One that runs, and if possible in the same process.
  const Thread* waker_of(const Thread& thread) {
    const Thread* found = nullptr;
    const std::size_t first = below(cpus_.size());
    for (std::size_t i = 0; i < cpus_.size(); ++i) {
      const Thread* other = cpus_[(first + i) % cpus_.size()].running;
      if (other != nullptr && other->pid == thread.pid) return other;
      if (found == nullptr) found = other;
    }
    return found;
  }

  void wake(Thread& thread) {
    const Habit& habit = kHabits.at(thread.habit);
    const Thread* waker = habit.waker == WakerKind::thread ? waker_of(thread) : nullptr;
    auto cpu = static_cast<Cpu>(thread.in_call ? thread.cpu : below(cpus_.size()));
    for (int tries = 0; tries < 3 && cpus_[cpu].running != nullptr; ++tries) {
      cpu = static_cast<Cpu>(below(cpus_.size()));
    }
    if (habit.interrupt != nullptr) {
      batch_.trace.interrupts.push_back({now_ - 900, 1000 + about(1500), cpu,
                                         habit.waker == WakerKind::network, habit.interrupt});
      events_ += 2;
    }
    if (habit.waker == WakerKind::disk) {
      batch_.trace.requests.push_back(
          {thread.since, now_ - thread.since, about(4000), below(4) == 0 ? "nvme1n1" : "nvme0n1",
           below(3) == 0 ? "write" : "read", 4096 << below(5), thread.id});
      events_ += 2;
    }
    thread.wait = {
        .ts = thread.since, .thread = thread.id, .state = thread.state, .waker_kind = habit.waker};
    if (waker != nullptr) thread.wait.waker_thread = waker->id;
    spans_.wake(thread, now_, {.kind = habit.waker, .target_cpu = cpu}, waker);
    ++events_;
    if (cpus_[cpu].running != nullptr) return cpus_[cpu].queue.push_back(&thread);
    now_ += 100;
    switch_to(cpu, &thread);
  }

  void finish() {
    for (Thread& thread : threads_) spans_.change(thread, now_, State::unknown);
    idle_.end(now_);
    batch_.trace.gaps.push_back({now_ / 3, now_ / 500, 0});
    batch_.meta = {{"start_realtime_ns", "1700000000000000000"},
                   {"start_monotonic_ns", "0"},
                   {"duration_ns", std::to_string(now_)},
                   {"target", "a simulated machine"},
                   {"backend", "bpf"},
                   {"frequency", std::to_string(kSecond / kPeriod)},
                   {"cpus", std::to_string(cpus_.size())},
                   {"trace_events", std::to_string(events_)}};
  }

  void flush(Writer& writer) {
    for (const SpanRow& span : batch_.trace.spans) {
      threads_[raw(span.thread) - 1].times[span.state] += span.dur;
    }
    for (const Thread& thread : threads_) {
      const int number = raw(thread.tid) - raw(thread.pid);
      const char* program = kPrograms.at(raw(thread.pid) / kThreadsPerProcess % kPrograms.size());
      batch_.threads.push_back({thread.id, thread.pid, thread.tid,
                                number == 0 ? program : fmt::format("{}-{}", program, number), 0,
                                thread.times});
    }
    writer.write(batch_);
    batch_ = {};
  }

  using Due = std::pair<Nanos, Thread*>;
  std::vector<Thread> threads_;
  std::vector<Processor> cpus_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::mt19937_64 random_{1};
  Batch batch_;
  SpanTracker spans_{batch_.trace};
  CpuTracker idle_{batch_.trace};
  Code code_;
  Nanos now_ = 0;
  std::int64_t events_ = 0;
  std::uint32_t arguments_ = 0;
};

}  // namespace

void write_trace(Writer& writer, std::int64_t events, int cpus, int threads) {
  Machine(cpus, threads).run(writer, events);
}

}  // namespace dwell::generator
