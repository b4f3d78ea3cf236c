#include "record/tracepoints/recorder.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <unordered_map>

#include "record/tracepoints/hit_rings.h"
#include "record/tracepoints/roster.h"

namespace dwell {
namespace {

// How long a hit waits for the backend to introduce its thread. It may wait in vain: the kernel
// also gives a thread the hits that are about it, such as its wake-up by a stranger.
constexpr Nanos kPatience = kSecond / 2;
constexpr std::size_t kMostHeldHits = 500'000;

class TargetOnly final : public Disclosure {
 public:
  TargetOnly(const Roster& roster, bool everyone, Nanos ts)
      : roster_(roster), everyone_(everyone), ts_(ts) {}

  // 0 and -1 stand for nobody or anybody, and lower numbers for process groups.
  bool allows_id(std::int64_t id) const override {
    if (everyone_ || id == 0 || id == -1) return true;
    return id > INT32_MIN && id <= INT32_MAX && roster_.has_host_id(std::abs(id), ts_);
  }
  bool allows_name(std::string_view name) const override {
    return everyone_ || name.empty() || roster_.has_name(name);
  }

 private:
  const Roster& roster_;
  bool everyone_;
  Nanos ts_;
};

class TracepointRecorder final : public Recorder {
 public:
  TracepointRecorder(std::vector<Tracepoint> tracepoints, std::unique_ptr<Roster> roster,
                     std::unique_ptr<Recorder> backend)
      : tracepoints_(std::move(tracepoints)),
        roster_(std::move(roster)),
        backend_(std::move(backend)),
        sink_(roster_->trace()) {}

  void start(const Target& target) override {
    std::string names;
    for (const Tracepoint& tracepoint : tracepoints_) {
      by_id_[tracepoint.id] = &tracepoint;
      names += (names.empty() ? "" : " ") + tracepoint.subsystem + ":" + tracepoint.name;
    }
    roster_->fact("tracepoints", names);
    everyone_ = target.kind == Target::Kind::machine;
    rings_ = std::make_unique<PerfRings>(open_hit_rings(tracepoints_, target));
    backend_->start(target);
  }

  // The backend goes second, so that it has met the threads which these hits mention.
  void poll(Nanos limit) override {
    const Nanos now = collect();
    backend_->poll(limit);
    pass_on(now - kPatience);
    if (now - last_upkeep_ < kSecond) return;
    last_upkeep_ = now;
    roster_->forget_before(now - 2 * kPatience);
  }

  Nanos preview(Sink& aside) override {
    const Nanos now = backend_->preview(aside);
    collect();
    pass_on(now);
    return now;
  }

  void preview_overdue(Nanos age, Sink& aside) override { backend_->preview_overdue(age, aside); }

  Nanos stop() override {
    const Nanos end = backend_->stop();
    // A loss is announced only by the next record, which may never have come.
    const std::uint64_t lost = rings_->lost();
    collect();
    report_lost(lost - std::min(lost, lost_));
    std::erase_if(held_, [&](const Held& hit) { return hit.ts > end; });
    pass_on(end);
    return end;
  }

 private:
  struct Held {
    Nanos ts = 0;
    std::uint32_t cpu = 0;
    Tid tid{};
    std::vector<std::byte> bytes;
  };

  Nanos collect() {
    return rings_->drain([this](const perf::Record& record) {
      if (const auto* sample = std::get_if<perf::CpuSample>(&record.body)) {
        if (record.ts < roster_->start()) return;
        held_.push_back(
            {record.ts, record.cpu, record.tid, {sample->raw.begin(), sample->raw.end()}});
      } else if (const auto* comm = std::get_if<perf::Comm>(&record.body)) {
        roster_->add_name(comm->name);
      } else if (const auto* lost = std::get_if<perf::Lost>(&record.body)) {
        report_lost(lost->count);
      }
    });
  }

  void report_lost(std::uint64_t count) {
    if (count == 0) return;
    lost_ += count;
    roster_->on(Loss{"tracepoint hits lost because dwell fell behind the kernel", count,
                     "name fewer tracepoints with -e, or leave a CPU free for dwell"});
  }

  // Stops at a hit after `overdue` whose thread is not known yet.
  void pass_on(Nanos overdue) {
    for (; !held_.empty(); held_.pop_front()) {
      const Held& hit = held_.front();
      const auto header = ByteCursor(hit.bytes).read<HitHeader>();
      // The thread that an interrupt finds on the CPU is a bystander.
      const bool in_thread = (header.flags & HitHeader::kInterrupt) == 0 && hit.tid > trace::kIdle;
      const bool is_member = in_thread && roster_->has(hit.tid, hit.ts);
      if (in_thread && !is_member && hit.ts > overdue && held_.size() < kMostHeldHits) return;
      if (is_member) roster_->add_host_id(header.host_tid, hit.tid);
      const auto found = by_id_.find(header.id);
      if (found == by_id_.end()) continue;
      const Tracepoint& tracepoint = *found->second;
      const std::string fields =
          fields_json(tracepoint, hit.bytes, TargetOnly(*roster_, everyone_, hit.ts));
      sink_.on(trace::Hit{hit.ts, hit.cpu, is_member ? hit.tid : trace::kOther,
                          tracepoint.subsystem, tracepoint.name, fields});
    }
  }

  std::vector<Tracepoint> tracepoints_;
  std::unordered_map<std::uint16_t, const Tracepoint*> by_id_;
  std::unique_ptr<Roster> roster_;
  std::unique_ptr<Recorder> backend_;  // It writes to the roster.
  trace::Sink& sink_;
  std::unique_ptr<PerfRings> rings_;
  std::deque<Held> held_;
  bool everyone_ = false;
  std::uint64_t lost_ = 0;
  Nanos last_upkeep_ = 0;
};

}  // namespace

ChosenBackend choose_backend_with(const std::vector<Tracepoint>& tracepoints, std::string_view name,
                                  const RecordOptions& options, Sink& sink) {
  if (tracepoints.empty()) return choose_backend(name, options, sink);
  auto roster = std::make_unique<Roster>(sink);
  ChosenBackend chosen = choose_backend(name, options, *roster);
  chosen.recorder = std::make_unique<TracepointRecorder>(tracepoints, std::move(roster),
                                                         std::move(chosen.recorder));
  return chosen;
}

}  // namespace dwell
