#include "record/tracepoints/hit_rings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <ctime>

#include "base/error.h"
#include "base/messages.h"
#include "os/cgroup.h"
#include "os/machine.h"
#include "os/procfs.h"

namespace dwell {
namespace {

std::size_t ring_bytes() {
  constexpr std::size_t kAllRings = 128 << 20;
  return std::clamp<std::size_t>(std::bit_floor(kAllRings / online_cpus().size()), 1 << 20,
                                 8 << 20);
}

// Since Linux 6.0.
bool kernel_counts_losses() {
  perf_event_attr attr = side_band_attr();
  attr.disabled = 1;
  attr.read_format = PERF_FORMAT_LOST;
  return static_cast<bool>(open_perf_event(attr, 0, -1));
}

perf_event_attr hit_attr() {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_TRACEPOINT;
  attr.sample_period = 1;
  // Without the period, a tracepoint that counts nanoseconds would give a sample for each.
  attr.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
  attr.read_format = kernel_counts_losses() ? PERF_FORMAT_LOST : 0;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.inherit = 1;
  return attr;
}

void check(int error, const Tracepoint& tracepoint) {
  if (error == 0 || error == ESRCH) return;
  const bool refused = error == EACCES || error == EPERM;
  throw Error(fmt::format("cannot record {}:{}: {}", tracepoint.subsystem, tracepoint.name,
                          errno_text(error)),
              error == EMFILE ? "name fewer tracepoints, raise `ulimit -n`, or use --cgroup"
              : refused && geteuid() != 0 ? "sudo dwell record -e ..., or add CAP_PERFMON"
                                          : "leave it out: the kernel keeps it from perf events");
}

// Listed once, since a thread that was found later might have inherited the events, and would then
// report every hit twice.
std::vector<Tid> threads_in(const std::vector<Pid>& processes) {
  std::vector<Tid> threads;
  for (const Pid pid : processes) {
    for (const Tid tid : threads_of(pid)) threads.push_back(tid);
  }
  return threads;
}

// It cannot if a version 1 hierarchy has the perf_event controller.
bool can_follow_cgroup(const std::string& folder) {
  const Fd group = open_for_reading(folder);
  perf_event_attr attr = side_band_attr();
  attr.disabled = 1;
  attr.inherit = 0;
  return group && open_perf_event(attr, group.get(), online_cpus().front(), PERF_FLAG_PID_CGROUP);
}

void follow_target(PerfRings& rings, perf_event_attr attr,
                   const std::vector<Tracepoint>& tracepoints, const Target& target) {
  const bool as_group = target.kind == Target::Kind::cgroup && can_follow_cgroup(target.cgroup);
  std::vector<Pid> processes = target.pids;
  if (target.kind == Target::Kind::cgroup && !as_group) {
    warn("perf events cannot follow this cgroup, so -e misses processes that are moved into it");
    processes = processes_in_cgroup(target.cgroup);
  }
  const std::vector<Tid> threads = threads_in(processes);
  attr.disabled = attr.enable_on_exec = target.kind == Target::Kind::command ? 1 : 0;
  for (const Tracepoint& tracepoint : tracepoints) {
    attr.config = tracepoint.id;
    attr.comm = &tracepoint == &tracepoints.front() ? 1 : 0;
    rings.use(attr, fmt::format("!(common_flags & {})", HitHeader::kInterrupt));
    if (as_group) check(rings.follow_cgroup(target.cgroup), tracepoint);
    for (const Tid tid : threads) check(rings.follow_thread(tid), tracepoint);
  }
}

}  // namespace

PerfRings open_hit_rings(const std::vector<Tracepoint>& tracepoints, const Target& target) {
  const bool everyone = target.kind == Target::Kind::machine;
  perf_event_attr attr = hit_attr();
  PerfRings rings(attr, ring_bytes());
  for (const Tracepoint& tracepoint : tracepoints) {
    // No interrupt makes a system call, and every other process would pay for the filter.
    if (!everyone && tracepoint.subsystem.ends_with("syscalls")) continue;
    attr.config = tracepoint.id;
    rings.use(attr, everyone ? "" : fmt::format("common_flags & {}", HitHeader::kInterrupt));
    check(rings.follow_machine(), tracepoint);
  }
  if (!everyone) follow_target(rings, attr, tracepoints, target);
  return rings;
}

}  // namespace dwell
