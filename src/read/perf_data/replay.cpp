#include "read/perf_data/replay.h"

#include <linux/perf_event.h>

#include <algorithm>

#include "base/text.h"
#include "read/perf_data/raw_fields.h"

namespace dwell::perf {
namespace {

bool tells_of_switches(const FileEvent& event) {
  return event.type == PERF_TYPE_TRACEPOINT || event.has(FileEvent::context_switch);
}

bool is_of_guest(const Record& record) {
  return (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER;
}

std::int64_t as_weight(std::uint64_t period) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(period, INT64_MAX));
}

}  // namespace

Replay::Replay(Import& import, Description& description, SampleStacks& stacks)
    : sink_(import.sink()), description_(description), stacks_(stacks), timeline_(import) {}

// Not before the first record is due: in the pipe form, the description comes among the records.
void Replay::prepare() {
  prepared_ = true;
  for (const auto& [key, value] : description_.facts()) {
    if (!value.empty()) sink_.fact(key, valid_utf8(value));
  }
  timeline_.set_machine(description_.fact("architecture"), description_.fact("kernel"));
  const std::deque<FileEvent>& events = description_.events().all();
  const bool has_switches = std::ranges::any_of(events, tells_of_switches);
  if (!has_switches) timeline_.expect_no_switches();
  if (std::ranges::any_of(events, is_off_cpu)) {
    off_cpu_.emplace(sink_);
    timeline_is_used_ = has_switches;
  }
}

Occasion Replay::occasion_of(const FileEvent& event, const Record& record) {
  const bool is_sample = std::holds_alternative<CpuSample>(record.body);
  const bool has_fields = is_sample || event.layout.sample_id_all;
  Occasion at{.ts = record.ts == 0 || record.ts == kOffCpuTotalTime ? now_ : record.ts};
  if (has_fields && event.samples(PERF_SAMPLE_CPU)) at.cpu = record.cpu;
  if (has_fields && event.samples(PERF_SAMPLE_TID)) {
    at.pid = record.pid;
    at.tid = record.tid;
  }
  return at;
}

void Replay::start_at(Nanos ts) {
  if (start_) return;
  start_ = ts;
  if (off_cpu_ && !timeline_is_used_) off_cpu_->begin(ts);
}

bool Replay::on(FileEvent& event, const Record& record) {
  if (!prepared_) prepare();
  if (record.ts != kOffCpuTotalTime) now_ = std::max(now_, record.ts);
  if (const auto* sample = std::get_if<CpuSample>(&record.body)) {
    if (is_off_cpu(event)) return on_off_cpu(event, record, *sample);
    on_sample(event, record, *sample);
  } else if (const auto* mapping = std::get_if<Mapping>(&record.body)) {
    on_mapping(record, *mapping);
  } else if (const auto* code = std::get_if<KernelCode>(&record.body)) {
    sink_.on(Mapping{.pid = kKernelPid,
                     .start = code->start,
                     .size = code->size,
                     .executable = true,
                     .path = code->name});
  } else if (const auto* chain = std::get_if<DeferredChain>(&record.body)) {
    stacks_.remove_deferred(record.tid, *chain);
  } else if (const auto* change = std::get_if<Switch>(&record.body)) {
    on_switch(occasion_of(event, record), *change);
  } else {
    on_task(record);
    on_loss(event, record);
  }
  return true;
}

void Replay::on_sample(FileEvent& event, const Record& record, const CpuSample& sample) {
  const Occasion at = occasion_of(event, record);
  start_at(at.ts);
  const RawStack& stack = stacks_.of(event, record, sample);
  if (event.type == PERF_TYPE_TRACEPOINT) {
    const bool has_stack = event.samples(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
    on_hit(event, at, sample.raw, has_stack ? &stack : nullptr);
  }
  if (event.samples(PERF_SAMPLE_READ)) {
    on_counters(event, at, sample, stack);
  } else if (event.type != PERF_TYPE_TRACEPOINT) {
    emit(event, at, event.samples(PERF_SAMPLE_PERIOD) ? sample.period : event.period, stack);
  }
}

void Replay::emit(const FileEvent& event, const Occasion& at, std::uint64_t period,
                  const RawStack& stack, bool is_total) {
  if (off_cpu_ && !timeline_is_used_) {
    off_cpu_->sample(event, at, as_weight(period), is_total, stack);
  } else {
    timeline_.sample(at, event.name, as_weight(period),
                     is_off_cpu(event) ? State::sleeping : State::running, stack);
  }
}

void Replay::on_hit(const FileEvent& event, const Occasion& at, Bytes raw_fields,
                    const RawStack* stack) {
  if (!timeline_is_used_) return;
  if (event.tracepoint) {
    timeline_.hit(at, event.tracepoint->subsystem, event.tracepoint->name,
                  RawFields(*event.tracepoint, raw_fields), stack);
    return;
  }
  ++hits_without_format_;
  const std::string_view name = event.name;
  const std::size_t colon = name.find(':');
  const Tracepoint blank;
  timeline_.hit(at, name.substr(0, colon == std::string_view::npos ? 0 : colon),
                name.substr(colon + 1), RawFields(blank, {}), stack);
}

// One sample reads all the counters of a group. Each has the stack, and what it gained since then.
void Replay::on_counters(FileEvent& event, const Occasion& at, const CpuSample& sample,
                         const RawStack& stack) {
  counter_values(sample, event.layout, counters_);
  const Tid owner = event.has(FileEvent::inherit) ? at.tid.value_or(Tid{}) : Tid{};
  for (const CounterValue& counter : counters_) {
    FileEvent* member = description_.events().with_id(counter.id);
    if (member == nullptr && counters_.size() == 1) member = &event;
    if (member == nullptr) {
      ++strange_counters_;
      continue;
    }
    const std::uint64_t last = std::exchange(last_counts_[{counter.id, owner}], counter.value);
    // A new thread with an old one's tid counts from zero.
    const std::uint64_t gain = counter.value >= last ? counter.value - last : counter.value;
    if (gain == 0 || (member == &event && event.type == PERF_TYPE_TRACEPOINT)) continue;
    if (!member->settled) description_.settle(*member);
    emit(*member, at, gain, stack);
  }
}

bool Replay::on_off_cpu(const FileEvent& event, Record record, CpuSample sample) {
  if (!unpack_off_cpu(event, record, sample)) return false;
  const bool is_total = record.ts == kOffCpuTotalTime;
  Occasion at = occasion_of(event, record);
  at.cpu.reset();
  if (off_cpu_) at.comm = off_cpu_->name_of(record.tid);
  record.ts = at.ts;
  start_at(at.ts);
  emit(event, at, sample.period, stacks_.of(event, record, sample), is_total);
  return true;
}

void Replay::on_mapping(const Record& record, Mapping mapping) {
  if (is_of_guest(record)) return;
  mapping.ts = record.ts;
  std::string_view key = mapping.path;
  if (key.starts_with(kKernelImage)) key = kKernelImage;
  if (key == "[vdso]" && raw(mapping.start) <= UINT32_MAX &&
      description_.fact("architecture").ends_with("64")) {
    key = "[vdso32]";
  }
  const std::string own_id = to_hex(record.build_id);
  mapping.build_id = own_id.empty() ? description_.build_id_of(key) : own_id;
  sink_.on(mapping);
}

void Replay::on_switch(const Occasion& at, const Switch& change) {
  if (!timeline_is_used_) return;
  start_at(at.ts);
  if (change.out) {
    timeline_.switched_out(at, change.preempted, change.other);
  } else {
    timeline_.switched_in(at);
  }
}

void Replay::on_task(const Record& record) {
  if (const auto* comm = std::get_if<Comm>(&record.body)) {
    if (comm->exec) sink_.on(Exec{record.ts, comm->pid});
    if (timeline_is_used_) timeline_.named(comm->pid, comm->tid, comm->name);
    if (off_cpu_) off_cpu_->named(comm->tid, comm->name);
    if (comm->exec && !timeline_is_used_) start_at(now_);
  } else if (const auto* fork = std::get_if<TaskFork>(&record.body)) {
    // A process that was there at the start is given its own mappings, and not its parent's.
    const bool is_made_up = record.ts == 0 || (record.misc & PERF_RECORD_MISC_FORK_EXEC) != 0;
    if (!is_made_up && fork->pid != fork->parent_pid) {
      sink_.on(Fork{record.ts, fork->parent_pid, fork->pid});
    }
    if (timeline_is_used_) timeline_.forked(record.ts, fork->parent_tid, fork->pid, fork->tid);
    if (off_cpu_) off_cpu_->forked(record.ts, fork->parent_tid, fork->tid);
  } else if (const auto* exit = std::get_if<TaskExit>(&record.body)) {
    if (timeline_is_used_) timeline_.exited(now_, exit->tid);
    if (off_cpu_) off_cpu_->exited(now_, exit->tid);
  }
}

void Replay::on_loss(const FileEvent& event, const Record& record) {
  constexpr unsigned kByFilter = 1U << 15;  // The user asked for those to be dropped.
  if (const auto* lost = std::get_if<Lost>(&record.body)) {
    const Occasion at = occasion_of(event, record);
    lost_in_rings_ += lost->count;
    timeline_.lost(at.ts, at.cpu, lost->count);
  } else if (const auto* samples = std::get_if<LostSamples>(&record.body)) {
    if ((record.misc & kByFilter) != 0) return;
    if (record.ts == 0) {
      lost_in_total_ += samples->count;
    } else {
      sink_.on(Loss{"samples that the CPU dropped", samples->count, "record with a lower -F"});
    }
  } else if (std::holds_alternative<Throttle>(record.body)) {
    sink_.on(Loss{"pauses in sampling, because the kernel throttled it", 1,
                  "record with a lower -F, or a larger -c"});
  }
}

Nanos Replay::finish() {
  if (!prepared_) prepare();
  // A loss is announced by the ring's next record, which may never have come.
  if (lost_in_total_ > lost_in_rings_) timeline_.lost(now_, {}, lost_in_total_ - lost_in_rings_);
  for (const Loss& loss : {
           Loss{"stacks that were not unwound, since they are not of x86-64",
                stacks_.foreign_copies(), "on the machine that recorded it: perf script >perf.txt"},
           Loss{"tracepoint hits whose format the file lacks, so they have no fields",
                hits_without_format_, "record again, and let perf finish writing"},
           Loss{"counters of an event that the file does not describe", strange_counters_,
                "record again"},
       }) {
    if (loss.count > 0) sink_.on(loss);
  }

  Nanos end = now_;
  if (off_cpu_ && !timeline_is_used_) {
    start_at(now_);
    off_cpu_->finish(now_);
  } else {
    end = timeline_.finish();
  }
  const std::optional<Nanos> offset = description_.clock_offset();
  // A recording with a date out of this range would be refused as damaged.
  if (Nanos wall = 0; start_ && offset && !__builtin_add_overflow(*start_, *offset, &wall) &&
                      wall >= -kLargestTime && wall <= kLargestTime) {
    sink_.fact("start_realtime_ns", std::to_string(wall));
  }
  return end;
}

}  // namespace dwell::perf
