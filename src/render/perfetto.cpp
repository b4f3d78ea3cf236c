#include "render/perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/messages.h"
#include "render/numbers.h"
#include "render/perfetto/stacks.h"
#include "render/perfetto/states.h"
#include "store/each_row.h"

namespace dwell {
namespace perfetto {
namespace {

// The first two are the slice's edges, then come what it needs, and from kFirstNote its arguments.
constexpr const char* kWaitsQuery = R"(
    SELECT greatest(ts, {0}), least(ts + dur, {1}), w.thread_id, path_id,
           state || coalesce(' in ' || syscall, ''),
           coalesce(l.name, printf('0x%x', l.address)) AS lock,
           waker_kind,
           waker.name AS waker_thread,
           array_to_string(frames, ';') AS waker_stack,
           if(count > 1, printf('%.1f waits', count), NULL) AS stands_for
    FROM waits w
    LEFT JOIN locks l USING (lock_id)
    LEFT JOIN all_threads waker ON waker.thread_id = w.waker_thread_id
    LEFT JOIN stacks ON stacks.stack_id = w.waker_stack_id
    WHERE least(ts + dur, {1}) > greatest(ts, {0}) ORDER BY ts, w.thread_id)";
constexpr std::size_t kFirstNote = 5;

void write_waits(const Recording& recording, const Selection& selection, const CodeTables& code,
                 Packets& packets) {
  const auto [from, to] = selected_time(recording, selection);
  InternedStacks stacks(code);
  const auto add = [&](const Result& rows, std::size_t row) {
    const Task* task = packets.task(rows.integer(row, 2));
    if (task == nullptr) return;
    const std::uint64_t uuid = Packets::track_of(*task);
    packets.add([&](pbf_writer& fields) {
      const std::uint64_t stack = stacks.use(rows.integer(row, 3), fields);
      pbf_writer event =
          packets.slice_edge(fields, uuid, rows.integer(row, 0), track_event::kSliceBegin);
      event.add_string(track_event::kName, std::string(rows.text(row, 4)));
      event.add_uint64(track_event::kCallstackIid, stack);
      for (std::size_t column = kFirstNote; column < rows.columns(); ++column) {
        if (rows.is_null(row, column)) continue;
        pbf_writer note(event, track_event::kAnnotations);
        note.add_string(annotation::kName, rows.column_name(column));
        note.add_string(annotation::kString, std::string(rows.text(row, column)));
      }
    });
    packets.end_slice(uuid, rows.integer(row, 1));
  };
  for_each_row(recording, fmt::format(fmt::runtime(kWaitsQuery), from, to), add);
}

// The samples of one event, as a sequence of their own: Perfetto keeps sequences apart.
class SampleStream {
 public:
  SampleStream(const SampledEvent& event, const CodeTables& code, Packets& packets)
      : event_(event), packets_(packets), stacks_(code), sequence_(packets.new_sequence()) {}

  void begin_weighted() {
    begin(defaults::kStackSample, [&](pbf_writer& stream) {
      constexpr std::array kUnits{counter::kNanoseconds, counter::kBytes, counter::kCount};
      stream.add_string(defaults::kSource, "dwell." + event_.name);
      pbf_writer descriptor(stream, defaults::kPrimaryDescriptor);
      descriptor.add_string(counter::kName, event_.name);
      descriptor.add_uint32(counter::kUnit, kUnits.at(raw(event_.unit.kind)));
      if (event_.unit.scale != 1) descriptor.add_int64(counter::kUnitMultiplier, event_.unit.scale);
    });
  }

  void add_weighted(Nanos ts, const Task& task, std::int64_t path_id, std::int64_t weight) {
    add(ts, path_id, packet::kStackSample, [&](pbf_writer& sample, std::uint64_t stack) {
      sample.add_uint64(stack_sample::kCallstackIid, stack);
      sample.add_int64(stack_sample::kPrimaryWeight, weight);
      pbf_writer context(sample, stack_sample::kTaskContext);
      context.add_int32(stack_sample::kPid, task.pid);
      context.add_int32(stack_sample::kTid, task.tid);
    });
  }

  void begin_counted() {
    begin(defaults::kPerfSample, [&](pbf_writer& stream) {
      pbf_writer(stream, defaults::kTimebase)
          .add_string(defaults::kTimebaseName, event_.is_wall() ? "cpu-clock" : event_.name);
    });
  }

  void add_counted(Nanos ts, const Task& task, std::int64_t path_id, std::int64_t weight) {
    add(ts, path_id, packet::kPerfSample, [&](pbf_writer& sample, std::uint64_t stack) {
      sample.add_int32(perf_sample::kPid, task.pid);
      sample.add_int32(perf_sample::kTid, task.tid);
      sample.add_uint64(perf_sample::kCallstackIid, stack);
      sample.add_uint64(perf_sample::kTimebaseCount, count_ += weight);
    });
  }

 private:
  template <class Fill>
  void begin(std::uint32_t kind, Fill fill) {
    packets_.add(
        [&](pbf_writer& fields) {
          fields.add_uint32(packet::kSequenceFlags, packet::kStateCleared);
          pbf_writer all(fields, packet::kDefaults);
          pbf_writer stream(all, kind);
          fill(stream);
        },
        sequence_);
  }

  template <class Fill>
  void add(Nanos ts, std::int64_t path_id, std::uint32_t kind, Fill fill) {
    packets_.add(
        [&](pbf_writer& fields) {
          fields.add_uint64(packet::kTimestamp, packets_.time(ts));
          const std::uint64_t stack = stacks_.use(path_id, fields);
          pbf_writer sample(fields, kind);
          fill(sample, stack);
        },
        sequence_);
  }

  const SampledEvent& event_;
  Packets& packets_;
  InternedStacks stacks_;
  std::uint32_t sequence_;
  std::uint64_t count_ = 0;
};

// Every sample is a StackSample, which has a weight. Older releases of Perfetto know only
// PerfSample, and draw its flame graph by count; so CPU samples that have times are that too.
void write_samples(const Recording& recording, const SampledEvent& event, Nanos from,
                   const CodeTables& code, Packets& packets) {
  const std::string rows = "FROM samples WHERE " + event.condition();
  const bool timed = recording.query("SELECT min(ts) < max(ts) " + rows).boolean(0, 0);
  SampleStream weighted(event, code, packets);
  SampleStream counted_too(event, code, packets);
  weighted.begin_weighted();
  if (timed) counted_too.begin_counted();
  std::int64_t negative = 0;
  const auto add = [&](const Result& samples, std::size_t row) {
    const Nanos ts = std::max(samples.integer(row, 0), from);
    const Task* task = packets.task(samples.integer(row, 1));
    const std::int64_t path_id = samples.integer(row, 2);
    const std::int64_t weight = samples.integer(row, 3);
    if (weight < 0) ++negative;
    if (weight <= 0 || task == nullptr) return;
    weighted.add_weighted(ts, *task, path_id, weight);
    if (timed && samples.boolean(row, 4)) counted_too.add_counted(ts, *task, path_id, weight);
  };
  for_each_row(recording,
               "SELECT ts, thread_id, path_id, weight, state = 'running' " + rows + " ORDER BY ALL",
               add);
  if (negative == 0) return;
  warn(fmt::format("Perfetto has no negative weights: left out {} of {}",
                   counted(negative, "sample"), event.name),
       "--format pprof");
}

}  // namespace
}  // namespace perfetto

void write_perfetto(const Recording& recording, const Selection& selection,
                    const WriteBytes& write) {
  const CodeTables code(recording);
  perfetto::Packets packets(recording, write);
  perfetto::write_states(recording, selection, packets);
  perfetto::write_waits(recording, selection, code, packets);
  for (const SampledEvent& event : exported_events(recording, selection)) {
    perfetto::write_samples(recording, event, selection.from.value_or(0), code, packets);
  }
  packets.flush();
}

}  // namespace dwell
