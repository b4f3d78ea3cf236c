#include "store/trace_writer.h"

#include "model/stand_ins.h"
#include "store/appender.h"

namespace dwell {
namespace {

template <class Id>
std::optional<Id> unless_zero(Id id) {
  return id == Id{} ? std::nullopt : std::optional(id);
}

void write_threads(const Database& database, const TraceRows& rows) {
  append(database, "span_rows", rows.spans, [](Appender& out, const SpanRow& row) {
    out.row(row.ts, row.dur, row.thread, row.cpu, row.state, row.waker_kind,
            unless_zero(row.waker));
  });
  append(database, "affinities", rows.affinities,
         [](Appender& out, const AffinityRow& row) { out.row(row.ts, row.thread, row.cpus); });
  append(database, "futex_wake_rows", rows.futex_wakes, [](Appender& out, const FutexWakeRow& row) {
    out.row(row.id, unless_zero(row.parent), row.ts, unless_zero(row.address),
            unless_zero(row.lock), unless_zero(row.waker), row.woken, row.target_cpu, row.run_ts,
            row.wait_ts);
  });
}

void write_calls(const Database& database, const TraceRows& rows) {
  append(database, "syscall_names", rows.call_names,
         [](Appender& out, const CallNameRow& row) { out.row(row.id, row.name); });
  append(database, "syscall_args", rows.arguments, [](Appender& out, const ArgumentsRow& row) {
    std::apply([&](auto... values) { out.row(row.id, values...); }, row.values);
  });
  append(database, "syscall_rows", rows.calls, [](Appender& out, const CallRow& row) {
    out.row(row.ts, row.dur, row.thread, row.name, row.arguments,
            row.returned ? std::optional(row.result) : std::nullopt, row.off_cpu_ns, row.cpu,
            row.moved, row.clipped, unless_zero(row.lock), row.woken);
  });
  append(database, "syscall_stacks", rows.call_stacks, [](Appender& out, const CallStackRow& row) {
    out.row(row.ts, row.dur, row.weight, row.thread, row.name, row.result, row.path);
  });
}

void write_machine(const Database& database, const TraceRows& rows) {
  append(database, "idle_rows", rows.idle, [](Appender& out, const IdleRow& row) {
    out.row(row.ts, row.dur, row.cpu, unless_zero(row.last_thread), unless_zero(row.last_call),
            unless_zero(row.next_thread), unless_zero(row.next_call));
  });
  append(database, "cpu_busy", rows.busy,
         [](Appender& out, const BusyRow& row) { out.row(row.ts, row.dur, row.cpus); });
  append(database, "irqs", rows.interrupts, [](Appender& out, const InterruptRow& row) {
    out.row(row.ts, row.dur, row.cpu, std::string_view(row.soft ? "soft" : "hard"), row.name);
  });
  append(database, "devices", rows.devices, [](Appender& out, const DeviceRow& row) {
    out.row(row.name, unless_empty(row.blind_because));
  });
  append(database, "block_rows", rows.requests, [](Appender& out, const BlockRow& row) {
    out.row(row.ts, row.dur, row.queue_ns, row.device, row.op, row.bytes, unless_zero(row.thread));
  });
  append(database, "event_names", rows.event_names,
         [](Appender& out, const EventNameRow& row) { out.row(row.id, row.subsystem, row.name); });
  append(database, "event_rows", rows.hits, [&](Appender& out, const HitRow& row) {
    out.row(row.ts, row.cpu, row.thread == kIdleTask ? ThreadId{} : unless_zero(row.thread),
            row.name, LastingText{rows.fields_of(row)});
  });
  append(database, "trace_gaps", rows.gaps,
         [](Appender& out, const GapRow& row) { out.row(row.ts, row.dur, row.cpu); });
}

}  // namespace

void write_trace(const Database& database, const TraceRows& rows) {
  write_threads(database, rows);
  write_calls(database, rows);
  write_machine(database, rows);
}

}  // namespace dwell
