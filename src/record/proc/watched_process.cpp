#include "record/proc/watched_process.h"

#include <algorithm>
#include <tuple>

#include "record/rootless/access.h"
#include "record/side_band.h"

namespace dwell::rootless {
namespace {

auto identity(const MapsLine& line) {
  return std::tie(line.start, line.size, line.offset, line.device, line.inode, line.executable);
}

}  // namespace

bool WatchedProcess::knows_code_of(const Snapshot& stack) const {
  const std::optional<std::uint64_t> ip = stack.registers.get(Reg::ip);
  return !ip || std::any_of(reported_.begin(), reported_.end(), [&](const MapsLine& line) {
    return *ip - raw(line.start) < line.size;
  });
}

bool WatchedProcess::would_misname(Tid tid, const Snapshot& stack) {
  const bool replaced = libraries_.any_replaced(tid, stack);
  library_replaced_ |= replaced;
  return replaced;
}

bool WatchedProcess::update(Tid tid, const Status& status, const Snapshot* stack, Nanos now) {
  if (status.mapped_kb == 0) return true;  // It is exiting.
  // A program that runs itself again has as much code as before, but in another place.
  const bool new_code = status.code_kb != code_kb_ || library_replaced_ ||
                        (stack != nullptr && !knows_code_of(*stack));
  // Other changes matter only for locks in shared memory, and are far more frequent.
  if (!new_code && status.mapped_kb == mapped_kb_) return true;
  if (!cost_.allows(now, new_code ? 20 : 1) || !read_mappings(tid, now)) return !new_code;
  mapped_kb_ = status.mapped_kb;
  code_kb_ = status.code_kb;
  library_replaced_ = false;
  return true;
}

bool WatchedProcess::read_mappings(Tid tid, Nanos now) {
  const std::optional<Stat> stat = stat_of(pid_, tid);
  if (!stat) return false;
  if (!program_ || stat->stack_start != program_->stack_start ||
      stat->code_start != program_->code_start) {
    sink_.on(Exec{now, pid_});
    program_ = stat;
    program_seen_ = code_dropped_ = now;
    reported_.clear();
    bounds_->forget();
  }

  std::vector<MapsLine> lines;
  {
    const CostLimit::Meter meter(cost_);
    lines = maps_of(pid_).value_or(std::vector<MapsLine>{});
    libraries_.note(tid, lines, stat->code_start);
  }
  std::erase_if(lines, [](const MapsLine& line) { return !line.executable && !line.shared; });
  const auto before = [](const MapsLine& a, const MapsLine& b) {
    return identity(a) < identity(b);
  };
  for (const MapsLine& line : lines) {
    if (!std::binary_search(reported_.begin(), reported_.end(), line, before)) {
      report_mapping(pid_, line, now, sink_);
    }
  }
  for (const MapsLine& line : reported_) {
    const bool is_file_code = line.executable && line.inode != 0 && !line.shared;
    if (is_file_code && !std::binary_search(lines.begin(), lines.end(), line, before)) {
      code_dropped_ = now;
    }
  }
  reported_ = std::move(lines);
  return true;
}

bool WatchedProcess::may_be_about_to_exec(Nanos now) const {
  return !program_ || (program_->forked_without_exec && now - program_seen_ < 10 * kMillisecond);
}

void WatchedProcess::stacks_were_refused() {
  if (!std::exchange(stacks_refused_, true)) sink_.on(refused_stacks());
}

void WatchedProcess::stop_was_refused() {
  if (std::exchange(stop_refused_, true)) return;
  sink_.on(Loss{.cause = "processes that could not be stopped for their CPU stacks",
                .count = 1,
                .remedy = "detach any debugger, and allow ptrace in the container"});
}

}  // namespace dwell::rootless
