#include "record/bpf/bpf_recorder.h"

#include <array>
#include <chrono>
#include <future>
#include <thread>

#include "os/cgroup.h"
#include "record/bpf/mapping_feed.h"
#include "record/bpf/program.h"
#include "record/bpf/translator.h"
#include "record/devices.h"

namespace dwell::bpf {
namespace {

struct LossText {
  const char* cause;
  const char* remedy;
};

// In the order of dw_loss.
constexpr std::array<LossText, DW_LOSSES> kLosses{{
    {"records lost because dwell fell behind the kernel",
     "lower -F, --stack-budget or --dump-size, or give dwell more CPU time"},
    {"threads not followed because the kernel had no memory for them", "free some memory"},
    {"context switches that the kernel did not report",
     "none is needed if they are few; otherwise stop other BPF tracers"},
    {"waits over --keep-over that exceeded its budget and were not sampled",
     "raise --keep-over or --stack-budget"},
    {"trace events lost because dwell fell behind the kernel",
     "trace fewer processes, or leave a CPU free for dwell"},
}};

class BpfRecorder final : public Recorder {
 public:
  BpfRecorder(const RecordOptions& options, Sink& sink)
      : period_(options.period()),
        sink_(sink),
        program_(options),
        mappings_(sink),
        events_(options.trace ? std::make_unique<EventRings>(program_.event_memory(), sink.trace())
                              : nullptr),
        translator_(sink, mappings_, events_.get()) {}

  void start(const Target& target) override {
    mappings_.start(target);
    for (const int ring : mappings_.descriptors()) program_.also_wait_for(ring);
    volatile dw_shared& shared = program_.shared();
    if (events_) report_blind_devices(target, sink_.trace());
    sink_.begin(monotonic_now());
    shared.tracing = 1;
    switch (target.kind) {
      case Target::Kind::command: shared.command = raw(target.pids.at(0)); return;
      case Target::Kind::machine: shared.everyone = 1; break;
      case Target::Kind::processes:
        for (const Pid pid : target.pids) program_.want_process(pid);
        shared.attaching = 1;
        break;
      case Target::Kind::cgroup:
        shared.cgroup = cgroup_id(target.cgroup);
        program_.watch_cgroup_members();
        break;
    }
    program_.adopt_existing();
    shared.attaching = 0;  // Those pids could be reused later.
    last_upkeep_ = monotonic_now();
  }

  void poll(Nanos limit) override {
    if (!behind_) program_.wait(limit);
    const Nanos deadline = monotonic_now() + limit;
    read_until(deadline);
    const Nanos now = monotonic_now();
    behind_ = now >= deadline;
    if (now - last_upkeep_ < kSecond / 2) return;
    last_upkeep_ = now;
    if (const std::uint64_t count = program_.sample_new_cpus()) {
      sink_.on(Loss{"CPUs that came online and went unsampled for a moment", count,
                    "keep CPUs online while recording"});
    }
    report_counters();
    // A thread that is moved into the group while it sleeps makes no switch that would tell.
    if (program_.shared().cgroup != 0) program_.adopt_existing();
  }

  bool doze() override {
    const bool calm = !events_ && monotonic_now() - mappings_.last_change() > kSecond / 2;
    program_.shared().dozing = calm ? 1 : 0;
    return calm;
  }

  Nanos preview(Sink& aside) override {
    const Nanos now = prepare_preview(0, aside);
    read_during([&] { program_.preview_threads(); });
    // A thread that the iterator found running may be about to send the wait that it has ended.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    read_previews();
    read_until(monotonic_now() + kLongestRead);
    report_counters();
    return now;
  }

  void preview_overdue(Nanos age, Sink& aside) override {
    prepare_preview(age, aside);
    // A pass stops sending at half the ring, which fewer records than this cannot fill.
    constexpr std::uint64_t kFewRecords = 16;
    for (std::uint64_t sent = kFewRecords; sent >= kFewRecords;) {
      const std::uint64_t before = translator_.previews();
      program_.preview_threads();
      read_previews();
      sent = translator_.previews() - before;
    }
  }

  Nanos stop() override {
    // A moment ahead, and then waited out, so that every CPU agrees on what came before the end.
    constexpr Nanos kNotice = 500 * kMicrosecond;
    const Nanos end = monotonic_now() + kNotice;
    program_.shared().end = end;
    std::this_thread::sleep_for(std::chrono::nanoseconds(2 * kNotice));
    read_until(kNever);

    read_during([&] { program_.close_remaining(); });
    // A thread that is exiting is in no list, and closes itself at its last switch.
    const Nanos patience = monotonic_now() + 200 * kMillisecond;
    for (read_until(kNever); translator_.open_threads() > 0 && monotonic_now() < patience;) {
      program_.wait(kMillisecond);
      read_until(kNever);
    }
    if (events_) events_->finish(end);
    report_counters();
    return end;
  }

  void excuse(Tid tid, Nanos ts) override {
    if (const std::optional<std::uint64_t> site = translator_.site_of(tid, ts))
      program_.excuse(*site);
  }

 private:
  static constexpr Nanos kNever = INT64_MAX;
  static constexpr Nanos kLongestRead = 20 * kMillisecond;

  // The stacks of thousands of waiting threads can be more than the ring holds.
  void read_during(const std::function<void()>& iterate) {
    std::future<void> iterating = std::async(std::launch::async, iterate);
    while (iterating.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
      read_until(monotonic_now() + kLongestRead);
    }
    iterating.get();
  }

  Nanos prepare_preview(Nanos age, Sink& aside) {
    const Nanos now = monotonic_now();
    translator_.send_previews_to(aside);
    program_.shared().preview_age = age;
    program_.shared().preview_ts = now;
    return now;
  }

  void read_previews() {
    while (translator_.previews() < program_.shared().previews) {
      read_until(monotonic_now() + kLongestRead);
    }
  }

  void read_until(Nanos deadline) {
    const Nanos now = monotonic_now();
    mappings_.catch_up(now);
    program_.read([this](Bytes record) { translator_.receive(record); }, deadline);
    // Only if the ring was emptied has every thread of those events been introduced.
    if (events_ && monotonic_now() < deadline) events_->catch_up(now);
  }

  void report_counters() {
    const volatile dw_shared& shared = program_.shared();
    for (std::size_t cause = 0; cause < kLosses.size(); ++cause) {
      const std::uint64_t count = shared.losses[cause];
      const std::uint64_t added = count - std::exchange(reported_losses_[cause], count);
      if (added > 0) sink_.on(Loss{kLosses[cause].cause, added, kLosses[cause].remedy});
    }
    sink_.fact("widest_period_ns", std::to_string(period_ << shared.widest));
  }

  Nanos period_;
  Sink& sink_;
  Program program_;
  MappingFeed mappings_;
  std::unique_ptr<EventRings> events_;
  Translator translator_;
  std::array<std::uint64_t, DW_LOSSES> reported_losses_{};
  Nanos last_upkeep_ = 0;
  bool behind_ = false;
};

}  // namespace

std::unique_ptr<Recorder> create_recorder(const RecordOptions& options, Sink& sink) {
  return std::make_unique<BpfRecorder>(options, sink);
}

}  // namespace dwell::bpf
