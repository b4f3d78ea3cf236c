// Perf events of one kind, with a ring for each CPU, read in time order.
#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/ids.h"
#include "os/memory_map.h"
#include "perf_abi/records.h"
#include "record/cpu_watch.h"

namespace dwell {

// On failure the cause is in errno.
Fd open_perf_event(const perf_event_attr& attr, int pid, int cpu, unsigned long flags = 0);

// A software event on the monotonic clock that reports mappings, names, forks and exits, and
// passes to new threads and children. It needs no rights beyond those over the target.
perf_event_attr side_band_attr();

class PerfRings {
 public:
  // `ring_bytes` is a power of two. A ring is made smaller if the kernel will not lock that much.
  PerfRings(const perf_event_attr& attr, std::size_t ring_bytes);

  // From now on, follow this event instead; the rings are shared, so it must have the same layout.
  // `filter` is a condition on a tracepoint's fields, which the kernel applies.
  void use(const perf_event_attr& attr, std::string filter);

  // These return 0, or the errno of the refusal: ESRCH for a thread that has gone.
  int follow_thread(Tid tid);
  int follow_cgroup(const std::string& folder);
  int follow_machine();

  // Passes on every record from before the call, and returns the time up to which that holds.
  // Later ones wait for the next call, since an earlier one might yet appear in another ring.
  Nanos drain(const std::function<void(const perf::Record&)>& receive);

  // If the last drain found a ring too full even for a small record: since when. A Lost record
  // does not say that: a large sample is lost long before anything else is, and a loss is announced
  // only by that CPU's next record, which may never come.
  std::optional<Nanos> full_since() const { return full_since_; }

  // Whether the last drain found that a CPU had come online, and opened the events of the machine
  // or a cgroup there. Their records from the half second before may be missing.
  bool met_new_cpu() const { return met_new_cpu_; }

  // Each has a file descriptor.
  std::size_t events() const { return events_.size(); }

  // The records that found no room so far, if the events' read_format is PERF_FORMAT_LOST.
  std::uint64_t lost() const;

  // One for each ring, readable once the ring is half full. POLLHUP only means that the first
  // thread that was followed has gone.
  std::vector<int> descriptors() const;

 private:
  struct Ring {
    int cpu = 0;
    bool offline = false;  // At the start. A thread's events can be opened there all the same.
    std::vector<int> cpu_events;  // Those that end when the CPU goes offline.
    int owner = -1;               // The event that it was mapped from.
    MemoryMap map;
    std::uint64_t read_to = 0;
    std::vector<std::byte> wrapped;  // A copy of the record that crosses the ring's end.
  };

  // An event of the machine or of a cgroup.
  struct Subscription {
    perf_event_attr attr{};
    std::string filter;
    Fd group;
  };

  int subscribe(Fd group);
  int open_on(Ring& ring, const Subscription& subscription);
  int keep(Ring& ring, Fd event);
  bool resubscribe(int cpu);
  bool connect(Ring& ring, int event);
  void collect(Ring& ring, Nanos horizon);

  perf_event_attr attr_;
  std::string filter_;
  std::size_t ring_bytes_;
  std::vector<Fd> events_;
  std::vector<Ring> rings_;
  std::vector<perf::Record> records_;
  std::optional<Nanos> full_since_;

  std::vector<Subscription> subscriptions_;
  CpuWatch cpus_;
  Nanos cpus_checked_ = 0;
  bool met_new_cpu_ = false;
};

}  // namespace dwell
