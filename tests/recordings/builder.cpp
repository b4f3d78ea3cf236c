#include "recordings/builder.h"

#include <algorithm>

#include "base/text.h"
#include "model/frame_names.h"
#include "store/writer.h"

namespace dwell::test {
namespace {

template <class Id, class Row>
Id next_id(const std::vector<Row>& rows) {
  return static_cast<Id>(rows.size());
}

}  // namespace

RecordingBuilder& RecordingBuilder::meta(const std::string& key, const std::string& value) {
  batch_.meta.push_back({key, value});
  return *this;
}

RecordingBuilder& RecordingBuilder::thread(int tid, const std::string& name,
                                           std::optional<int> pid) {
  threads_[tid] = batch_.threads.size();
  batch_.threads.push_back(
      {next_id<ThreadId>(batch_.threads), Pid{pid.value_or(tid)}, Tid{tid}, name});
  return *this;
}

RecordingBuilder& RecordingBuilder::sample(int tid, Nanos ts, Nanos weight,
                                           const std::string& stack, State state) {
  ThreadRow& row = thread_active_at(tid, ts);
  row.times[state] += weight;
  batch_.samples.push_back({ts, weight, weight, row.id, state, path_of(stack)});
  return *this;
}

RecordingBuilder& RecordingBuilder::wait(int tid, Nanos ts, Nanos dur, const std::string& stack) {
  return wait(tid, ts, dur, stack, WaitOptions{});
}

RecordingBuilder& RecordingBuilder::wait(int tid, Nanos ts, Nanos dur, const std::string& stack,
                                         const WaitOptions& options) {
  ThreadRow& waiter = thread_active_at(tid, ts);
  WaitRow row{.ts = ts,
              .dur = dur,
              .weight = options.weight.value_or(dur),
              .thread = waiter.id,
              .state = options.state,
              .runqueue_ns = options.runqueue_ns,
              .throttled_ns = options.throttled_ns,
              .syscall = options.syscall,
              .path = path_of(stack),
              .waker_kind = options.waker_kind,
              .ended = options.ended};
  const auto share = [&](Nanos part) {
    return static_cast<Nanos>(static_cast<__int128_t>(row.weight) * part / std::max<Nanos>(dur, 1));
  };
  const Nanos queued = share(row.runqueue_ns.value_or(0));
  waiter.times[row.state] += row.weight - queued;
  waiter.times[State::throttled] += share(row.throttled_ns);
  waiter.times[State::runnable] += queued - share(row.throttled_ns);
  if (options.lock) row.lock = lock_of(waiter.pid, *options.lock);
  if (options.waker_tid) {
    row.waker_thread = thread_of(*options.waker_tid).id;
    row.waker_kind = options.waker_kind.value_or(WakerKind::thread);
  }
  if (!options.waker_stack.empty()) row.waker_path = path_of(options.waker_stack);
  batch_.waits.push_back(row);
  return *this;
}

RecordingBuilder& RecordingBuilder::loss(const std::string& cause, std::uint64_t count,
                                         const std::string& remedy) {
  batch_.losses.push_back({cause, count, remedy});
  return *this;
}

std::string RecordingBuilder::write(const std::string& path) const {
  Writer writer(path);
  writer.write(batch_);
  writer.finish();
  return path;
}

ThreadRow& RecordingBuilder::thread_of(int tid) {
  if (!threads_.contains(tid)) thread(tid, "t" + std::to_string(tid));
  return batch_.threads[threads_[tid]];
}

ThreadRow& RecordingBuilder::thread_active_at(int tid, Nanos ts) {
  ThreadRow& row = thread_of(tid);
  row.start_ts = row.times.total() == 0 ? ts : std::min(row.start_ts, ts);
  return row;
}

LocationId RecordingBuilder::location_of(const std::string& frame) {
  const auto [entry, added] = locations_.emplace(frame, next_id<LocationId>(batch_.locations));
  if (!added) return entry->second;
  const std::size_t at = frame.rfind('@');
  const auto address = at == std::string::npos
                           ? std::nullopt
                           : parse_integer<std::uint64_t>(frame.substr(at + 1), 16);
  LocationRow row{.id = entry->second, .frames = {{address ? frame.substr(0, at) : frame}}};
  if (!frame.starts_with('[') && !frame.ends_with(frame_names::kKernelSuffix)) {
    row.module = ModuleId{0};
    row.address = FileAddress{address.value_or(0x1000 * (raw(row.id) + 1))};
  }
  batch_.locations.push_back(row);
  return row.id;
}

PathId RecordingBuilder::path_of(const std::string& stack) {
  const auto [path, new_path] = paths_.emplace(stack, next_id<PathId>(batch_.paths));
  if (!new_path) return path->second;
  std::vector<LocationId> locations;
  std::vector<std::string> names;
  for (const std::string_view frame : split(stack, ';')) {
    locations.push_back(location_of(std::string(frame)));
    names.push_back(batch_.locations[raw(locations.back())].frames[0].name);
  }
  const auto [named, new_stack] = stacks_.emplace(names, next_id<StackId>(batch_.stacks));
  if (new_stack)
    batch_.stacks.push_back({named->second, {names.begin(), names.end()}, !stack.starts_with('[')});
  batch_.paths.push_back({path->second, named->second, locations});
  return path->second;
}

LockId RecordingBuilder::lock_of(Pid pid, std::uint64_t address) {
  for (const LockRow& lock : batch_.locks) {
    if (lock.pid == pid && raw(lock.address) == address) return lock.id;
  }
  batch_.locks.push_back({next_id<LockId>(batch_.locks), pid, ProcessAddress{address}});
  return batch_.locks.back().id;
}

}  // namespace dwell::test
