#include "read/perf_data/off_cpu.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/stand_ins.h"
#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

// Three years. A thread's totals stop there, so that no file can make them overflow.
constexpr Nanos kLongestTotal = 100'000'000 * kSecond;

}  // namespace

bool is_off_cpu(const FileEvent& event) {
  return event.type == PERF_TYPE_SOFTWARE && event.name.starts_with("offcpu-time");
}

// perf counts them up from 0xffffffff00000000.
bool is_off_cpu_total(const FileEvent& event, Nanos ts) { return ts < 0 && is_off_cpu(event); }

bool unpack_off_cpu(const FileEvent& event, Record& record, CpuSample& sample) {
  record.misc = PERF_RECORD_MISC_USER;  // The rest of the sample is of the task that made way.
  if (!event.samples(PERF_SAMPLE_RAW)) return true;
  SwappingCursor cursor(sample.raw, event.layout.swapped);
  record.pid = cursor.read<Pid>();
  record.tid = cursor.read<Tid>();
  sample = {.period = cursor.u64(), .callchain = cursor.take_array(cursor.u64(), 8)};
  return cursor.ok();
}

void OffCpuThreads::named(Tid tid, std::string_view name) {
  Life& life = lives_[tid];
  life.name = name;
  if (life.started) sink_.on(ThreadName{tid, name});
}

void OffCpuThreads::forked(Nanos ts, Tid parent, Tid tid) {
  if (ts == 0) return;
  Life child{.name = std::string(name_of(parent)), .born = ts};
  Life& life = lives_[tid];
  end(tid, life, ts);
  life = std::move(child);
}

void OffCpuThreads::exited(Nanos ts, Tid tid) { lives_[tid].died = ts; }

std::string_view OffCpuThreads::name_of(Tid tid) const {
  const auto found = lives_.find(tid);
  return found == lives_.end() ? std::string_view() : found->second.name;
}

void OffCpuThreads::begin(Nanos ts) {
  start_ = ts;
  sink_.begin(ts);
}

Nanos OffCpuThreads::running_time_of(const FileEvent& event, std::int64_t weight) {
  const bool is_clock =
      event.type == PERF_TYPE_SOFTWARE && event.config <= PERF_COUNT_SW_TASK_CLOCK;
  const bool is_regular = event.has(FileEvent::frequency) && event.period > 0 &&
                          event.name.find("cycles") != std::string::npos;
  if (!is_clock && !is_regular) return 0;
  if (clock_ == nullptr) clock_ = &event;
  // A hybrid CPU has one such event for each kind of core.
  if (clock_->type != event.type || ((clock_->config ^ event.config) & UINT32_MAX) != 0) return 0;
  return is_clock ? weight : static_cast<Nanos>(kSecond / event.period);
}

void OffCpuThreads::sample(const FileEvent& event, const Occasion& at, std::int64_t weight,
                           bool is_total, const RawStack& stack) {
  const bool is_thread = at.tid > Tid{0};
  const Tid tid = is_thread          ? at.tid.value_or(Tid{})
                  : at.tid == Tid{0} ? stand_in_for_idle(at.cpu.value_or(0) & UINT16_MAX)
                                     : stand_in_for_command(0);
  Life& life = lives_[tid];
  if (!std::exchange(life.started, true)) {
    life.born = std::max(life.born, start_);
    if (life.name.empty()) {
      life.name = at.tid == Tid{0} ? "swapper" : ":" + std::to_string(raw(shown_tid(tid)));
    }
    sink_.on(ThreadStart{life.born, at.pid.value_or(Pid{}), tid, life.name});
  }

  const State state = is_off_cpu(event) ? State::sleeping : State::running;
  const Nanos ts = is_total ? life.born : std::max(at.ts, life.born);
  sink_.on(Sample{ts, weight, tid, state, stack, event.name});

  Nanos time = state == State::running ? running_time_of(event, weight) : weight;
  const bool is_wait = state == State::sleeping && !is_total;
  time = std::min(time, is_wait ? ts - life.born : kLongestTotal);
  if (!is_thread || time <= 0 || life.totals.total() > kLongestTotal) return;
  life.totals[state] += time;
  if (is_wait) {
    sink_.on(Wait{.ts = ts - time, .dur = time, .weight = time, .tid = tid, .stack = stack});
  } else {
    sink_.on(Sample{std::max(ts - time, life.born), time, tid, state, stack});
  }
}

void OffCpuThreads::end(Tid tid, const Life& life, Nanos ts) {
  if (life.started) sink_.on(ThreadTimes{life.died.value_or(ts), tid, life.totals, true});
}

void OffCpuThreads::finish(Nanos ts) {
  for (const auto& [tid, life] : std::map(lives_.begin(), lives_.end())) end(tid, life, ts);
}

}  // namespace dwell::perf
