#include "render/perfetto/packets.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace dwell::perfetto {
namespace {

// No kernel gives an id as high as this.
constexpr std::int32_t kFirstInventedId = 5'000'000;

constexpr const char* kTasksQuery = R"(
    SELECT t.thread_id, t.pid, t.tid, t.name, coalesce(main.name, t.name)
    FROM all_threads t
    ASOF LEFT JOIN (FROM all_threads WHERE tid = pid) main
      ON main.pid = t.pid AND main.start_ts <= t.start_ts
    WHERE t.thread_id IN (
      SELECT thread_id FROM threads UNION
      SELECT waker_thread_id FROM wait_rows SEMI JOIN threads USING (thread_id) UNION
      SELECT waker_thread_id FROM span_rows SEMI JOIN threads USING (thread_id))
    ORDER BY t.start_ts, t.thread_id)";

}  // namespace

Packets::Packets(const Recording& recording, const WriteBytes& write) : write_(write) {
  const auto start = parse_integer<Nanos>(recording.meta("start_monotonic_ns").value_or(""));
  // To Perfetto, a time of 0 is none.
  start_ = start > 0 ? *start : kSecond;

  add([](pbf_writer& fields) { fields.add_uint32(packet::kSequenceFlags, packet::kStateCleared); });

  const Result rows = recording.query(kTasksQuery);
  std::set<std::int32_t> pids;
  std::set<std::int32_t> tids;
  std::int32_t invented = kFirstInventedId;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    Task task{static_cast<std::int32_t>(rows.integer(row, 1)),
              static_cast<std::int32_t>(rows.integer(row, 2)), std::string(rows.text(row, 3))};
    // Perfetto knows a thread by its tid alone, and takes 0 for the idle task.
    while (task.tid <= 0 || !tids.insert(task.tid).second) {
      if (task.tid == rows.integer(row, 2) && task.tid > 0) {
        task.name += fmt::format(" (tid {})", task.tid);
      }
      task.tid = ++invented;
    }
    if (task.pid <= 0) task.pid = task.tid;
    declare(task, std::string(rows.text(row, 4)), pids.insert(task.pid).second);
    tasks_[rows.integer(row, 0)] = std::move(task);
  }
}

void Packets::declare(const Task& task, const std::string& program, bool new_process) {
  add([&](pbf_writer& fields) {
    fields.add_uint64(packet::kTimestamp, time(0));
    pbf_writer tree(fields, packet::kProcessTree);
    if (new_process) {
      pbf_writer process(tree, process_tree::kProcesses);
      process.add_int32(process_tree::kPid, task.pid);
      process.add_string(process_tree::kCmdline, program);
    }
    pbf_writer thread(tree, process_tree::kThreads);
    thread.add_int32(process_tree::kTid, task.tid);
    thread.add_string(process_tree::kName, task.name);
    thread.add_int32(process_tree::kTgid, task.pid);
  });
  add([&](pbf_writer& fields) {
    pbf_writer descriptor(fields, packet::kTrackDescriptor);
    descriptor.add_uint64(track::kUuid, track_of(task));
    pbf_writer thread(descriptor, track::kThread);
    thread.add_int32(track::kPid, task.pid);
    thread.add_int32(track::kTid, task.tid);
    thread.add_string(track::kThreadName, task.name);
  });
}

const Task* Packets::task(std::int64_t thread_id) const {
  const auto found = tasks_.find(thread_id);
  return found != tasks_.end() ? &found->second : nullptr;
}

std::uint64_t Packets::time(Nanos ts) const { return start_ + std::max<Nanos>(ts, 0); }

pbf_writer Packets::slice_edge(pbf_writer& fields, std::uint64_t uuid, Nanos ts,
                               std::uint32_t type) const {
  fields.add_uint64(packet::kTimestamp, time(ts));
  pbf_writer event(fields, packet::kTrackEvent);
  event.add_uint32(track_event::kType, type);
  event.add_uint64(track_event::kTrackUuid, uuid);
  return event;
}

void Packets::end_slice(std::uint64_t uuid, Nanos ts, std::uint32_t sequence) {
  add([&](pbf_writer& fields) { slice_edge(fields, uuid, ts, track_event::kSliceEnd); }, sequence);
}

void Packets::flush() { write_(std::exchange(pending_, {})); }

}  // namespace dwell::perfetto
