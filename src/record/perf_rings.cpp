#include "record/perf_rings.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <utility>

#include "os/machine.h"

namespace dwell {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kSmallRecord = 512;  // A mapping with a long path.
constexpr std::size_t kSmallestRing = 16 * kPage;

perf_event_mmap_page& control_page(const MemoryMap& map) {
  return *reinterpret_cast<perf_event_mmap_page*>(map.get());
}

perf_event_attr without_inheritance(perf_event_attr attr) {
  attr.inherit = 0;
  return attr;
}

// An event has no ring yet, so nothing is recorded before its filter is in place.
Fd open_filtered(const perf_event_attr& attr, const std::string& filter, int pid, int cpu,
                 unsigned long flags) {
  Fd event = open_perf_event(attr, pid, cpu, flags);
  if (!event || filter.empty()) return event;
  return ioctl(event.get(), PERF_EVENT_IOC_SET_FILTER, filter.c_str()) == 0 ? std::move(event)
                                                                            : Fd();
}

}  // namespace

Fd open_perf_event(const perf_event_attr& attr, int pid, int cpu, unsigned long flags) {
  return Fd(static_cast<int>(
      syscall(SYS_perf_event_open, &attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC)));
}

perf_event_attr side_band_attr() {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  attr.inherit = 1;
  attr.mmap = 1;
  attr.mmap2 = 1;
  attr.mmap_data = 1;  // A lock in shared memory is known by its file and offset.
  attr.comm = 1;
  attr.comm_exec = 1;
  attr.task = 1;
  return attr;
}

PerfRings::PerfRings(const perf_event_attr& attr, std::size_t ring_bytes)
    : attr_(attr), ring_bytes_(ring_bytes) {
  for (const int cpu : online_cpus()) rings_.push_back({.cpu = cpu});
  // Last, so that these get only the locked memory that the others leave.
  for (const int cpu : offline_cpus()) rings_.push_back({.cpu = cpu, .offline = true});
}

void PerfRings::use(const perf_event_attr& attr, std::string filter) {
  attr_ = attr;
  filter_ = std::move(filter);
}

int PerfRings::follow_thread(Tid tid) {
  for (Ring& ring : rings_) {
    const int error = keep(ring, open_filtered(attr_, filter_, raw(tid), ring.cpu, 0));
    if (error != 0 && !ring.offline) return error;
  }
  return 0;
}

int PerfRings::follow_machine() { return subscribe({}); }

int PerfRings::follow_cgroup(const std::string& folder) {
  Fd group = open_for_reading(folder);
  return group ? subscribe(std::move(group)) : errno;
}

int PerfRings::subscribe(Fd group) {
  Subscription subscription{without_inheritance(attr_), filter_, std::move(group)};
  for (Ring& ring : rings_) {
    if (const int error = ring.offline ? 0 : open_on(ring, subscription)) return error;
  }
  subscriptions_.push_back(std::move(subscription));
  return 0;
}

int PerfRings::open_on(Ring& ring, const Subscription& subscription) {
  const Fd& group = subscription.group;
  const int error =
      keep(ring, open_filtered(subscription.attr, subscription.filter, group ? group.get() : -1,
                               ring.cpu, group ? PERF_FLAG_PID_CGROUP : 0));
  if (error == 0) ring.cpu_events.push_back(events_.back().get());
  return error;
}

int PerfRings::keep(Ring& ring, Fd event) {
  if (!event || !connect(ring, event.get())) return errno;
  events_.push_back(std::move(event));
  return 0;
}

bool PerfRings::resubscribe(int cpu) {
  const auto found = std::ranges::find(rings_, cpu, &Ring::cpu);
  Ring& ring =
      found != rings_.end() ? *found : rings_.emplace_back(Ring{.cpu = cpu, .offline = true});
  // One that was opened just after the CPU came back would report everything a second time.
  for (const int event : std::exchange(ring.cpu_events, {}))
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
  for (const Subscription& subscription : subscriptions_) {
    if (open_on(ring, subscription) == ENODEV) return false;
  }
  met_new_cpu_ = true;
  return true;
}

bool PerfRings::connect(Ring& ring, int event) {
  if (ring.map) return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring.owner) == 0;
  while (!(ring.map = map_shared(event, kPage + ring_bytes_))) {
    if (ring_bytes_ <= kSmallestRing) return false;
    ring_bytes_ /= 2;
  }
  ring.owner = event;
  return true;
}

void PerfRings::collect(Ring& ring, Nanos horizon) {
  perf_event_mmap_page& control = control_page(ring.map);
  const Bytes data(ring.map.get() + control.data_offset, control.data_size);
  const perf::Layout layout{attr_.sample_type, attr_.sample_regs_user};
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  const bool full = data.size() - (head - ring.read_to) < kSmallRecord;
  while (ring.read_to < head) {
    // Records are aligned to 8 bytes, so a header never wraps.
    Bytes bytes = data.subspan(ring.read_to & (data.size() - 1));
    const std::size_t size = ByteCursor(bytes).read<perf_event_header>().size;
    if (size > bytes.size()) {
      ring.wrapped.resize(size);
      std::memcpy(ring.wrapped.data(), bytes.data(), bytes.size());
      std::memcpy(ring.wrapped.data() + bytes.size(), data.data(), size - bytes.size());
      bytes = ring.wrapped;
    }
    if (const std::optional<perf::Record> record = perf::decode(bytes.first(size), layout)) {
      if (record->ts > horizon) return;
      records_.push_back(*record);
    }
    ring.read_to += size;
  }
  if (full && !records_.empty()) {
    full_since_ = std::min(full_since_.value_or(horizon), records_.back().ts);
  }
}

Nanos PerfRings::drain(const std::function<void(const perf::Record&)>& receive) {
  const Nanos horizon = monotonic_now();
  met_new_cpu_ = false;
  if (!subscriptions_.empty() && horizon - cpus_checked_ >= kSecond / 2) {
    cpus_checked_ = horizon;
    cpus_.check([this](int cpu) { return resubscribe(cpu); });
  }
  records_.clear();
  full_since_.reset();
  for (Ring& ring : rings_) {
    if (ring.map) collect(ring, horizon);
  }
  std::stable_sort(records_.begin(), records_.end(),
                   [](const perf::Record& a, const perf::Record& b) { return a.ts < b.ts; });
  for (const perf::Record& record : records_) receive(record);
  for (Ring& ring : rings_) {
    if (!ring.map) continue;
    std::atomic_ref(control_page(ring.map).data_tail)
        .store(ring.read_to, std::memory_order_release);
  }
  return horizon;
}

std::uint64_t PerfRings::lost() const {
  std::uint64_t total = 0;
  for (const Fd& event : events_) {
    struct {
      std::uint64_t count, lost;
    } values{};
    if (read(event.get(), &values, sizeof values) == sizeof values) total += values.lost;
  }
  return total;
}

std::vector<int> PerfRings::descriptors() const {
  std::vector<int> owners;
  for (const Ring& ring : rings_) {
    if (ring.map) owners.push_back(ring.owner);
  }
  return owners;
}

}  // namespace dwell
