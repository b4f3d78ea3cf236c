#include "ingest/trace/cpus.h"

#include <algorithm>
#include <utility>

namespace dwell {
namespace {

// A live trace hears from every CPU within a sampling period, which is at most this.
constexpr Nanos kSettlingTime = kSecond;
constexpr std::size_t kMostHeldChanges = 1 << 20;

}  // namespace

void CpuTracker::switched(Cpu cpu, Nanos ts, Side prev, Side next) {
  if (cpu >= cpus_.size()) cpus_.resize(cpu + 1);
  OneCpu& state = cpus_[cpu];
  if (held_ && (imported_ ? held_->size() > kMostHeldChanges : ts > kSettlingTime)) stop_settling();
  if (blind_) return;
  if (!std::exchange(state.seen, true)) {
    ++seen_;
    if (prev.idle) {
      state.idle = IdleRow{.ts = held_ ? 0 : ts, .cpu = cpu};
    } else if (held_) {
      ++busy_.cpus;
    } else {
      change_busy(ts, 1);
    }
  }
  if (next.idle == state.idle.has_value()) return;
  change_busy(ts, next.idle ? -1 : 1);
  if (!next.idle) return end_idle(state, ts, next.thread);
  state.idle =
      IdleRow{.ts = ts,
              .last_thread = prev.thread != nullptr ? prev.thread->id : ThreadId{},
              .last_call = prev.thread != nullptr ? prev.thread->call_name() : CallNameId{},
              .cpu = cpu};
}

void CpuTracker::handed_over(Cpu cpu, Nanos ts, Side prev, Side next, bool seen) {
  imported_ = true;
  left_idle_ |= prev.idle;
  missed_switch_ |= !seen;
  if (!seen && cpu < cpus_.size()) {
    if (std::optional<IdleRow>& idle = cpus_[cpu].idle) idle->ts = ts;
  }
  switched(cpu, ts, prev, next);
}

void CpuTracker::lost(Cpu cpu, Nanos ts) {
  if (cpu < cpus_.size() && cpus_[cpu].seen) switched(cpu, ts, {}, {});
}

void CpuTracker::end_idle(OneCpu& cpu, Nanos ts, const TracedThread* next) {
  std::optional<IdleRow> row = std::exchange(cpu.idle, std::nullopt);
  if (!row || ts <= row->ts) return;
  row->dur = ts - row->ts;
  if (next != nullptr) {
    row->next_thread = next->id;
    row->next_call = next->call_name();
  }
  rows_.idle.push_back(*row);
}

void CpuTracker::change_busy(Nanos ts, int by) {
  if (held_) return held_->push_back({ts, by});
  if (ts > busy_.ts) {
    busy_.dur = ts - busy_.ts;
    std::vector<BusyRow>& rows = rows_.busy;
    // Two CPUs can change in opposite ways at the same moment.
    if (!rows.empty() && rows.back().cpus == busy_.cpus) {
      rows.back().dur += busy_.dur;
    } else {
      rows.push_back(busy_);
    }
    busy_.ts = ts;
  }
  busy_.cpus += by;
}

void CpuTracker::stop_settling() {
  const std::optional<std::vector<Change>> held = std::exchange(held_, std::nullopt);
  if (!held) return;
  blind_ = missed_switch_ && !left_idle_;
  if (blind_) return;
  for (const Change& change : *held) change_busy(change.ts, change.by);
}

void CpuTracker::end(Nanos ts) {
  if (seen_ == 0) return;
  stop_settling();
  if (blind_) return;
  change_busy(ts, 0);
  for (OneCpu& cpu : cpus_) end_idle(cpu, ts, nullptr);
}

}  // namespace dwell
