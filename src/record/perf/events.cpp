#include "record/perf/events.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "base/error.h"
#include "os/machine.h"
#include "os/procfs.h"

namespace dwell::rootless {
namespace {

bool can_open(const perf_event_attr& attr) {
  return static_cast<bool>(open_perf_event(attr, 0, -1));
}

perf_event_attr user_only_attr(const RecordOptions& options) {
  // A record's size must fit in 16 bits.
  constexpr std::uint32_t kLargestCopy = 65528;
  perf_event_attr attr = side_band_attr();
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.sample_period = options.period();
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = perf::general_registers();
  attr.sample_stack_user = std::min(options.stack_bytes, kLargestCopy) & ~7U;
  attr.context_switch = 1;
  return attr;
}

}  // namespace

perf_event_attr sampling_attr(const RecordOptions& options) {
  // Where it is allowed, a tick in the kernel gives the user stack too, and less is estimated.
  perf_event_attr attr = user_only_attr(options);
  attr.exclude_kernel = 0;
  if (!can_open(attr)) attr.exclude_kernel = 1;
  return attr;
}

std::optional<Obstacle> sampling_obstacle() {
  if (can_open(user_only_attr({}))) return std::nullopt;
  const int error = errno;
  const int paranoid = sysctl_value("kernel/perf_event_paranoid").value_or(0);
  if (paranoid > 2 && (error == EACCES || error == EPERM)) {
    return Obstacle{fmt::format("perf_event_paranoid is {}", paranoid),
                    "sudo sysctl kernel.perf_event_paranoid=2"};
  }
  return Obstacle{"perf_event_open fails: " + errno_text(error),
                  "in a container, add --cap-add PERFMON"};
}

std::size_t affordable_ring_bytes() {
  // Each sample takes its full 64 KB of a ring, so even the largest holds only some 60 ms.
  constexpr std::size_t kLargest = 4 << 20, kLargestInAll = 64 << 20, kControlPage = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const std::size_t shared = std::min<rlim_t>(limit.rlim_cur, kLargestInAll) / online_cpus().size();
  const std::size_t assured = sysctl_value("kernel/perf_event_mlock_kb").value_or(516) * 1024UL;
  return std::bit_floor(std::clamp(shared + assured, 32 * kControlPage, 2 * kLargest) -
                        kControlPage);
}

}  // namespace dwell::rootless
