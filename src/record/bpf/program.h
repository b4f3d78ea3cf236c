// The loaded BPF program: its hooks, shared memory and ring.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/byte_cursor.h"
#include "base/fd.h"
#include "os/memory_map.h"
#include "record/bpf/event_rings.h"
#include "record/bpf/records.h"
#include "record/cpu_watch.h"
#include "record/recorder.h"

struct bpf_link;
struct bpf_object;
struct bpf_program;
struct ring_buffer;

namespace dwell::bpf {

// The disabled timer of one CPU, which drives its samples. On failure the cause is in errno.
Fd open_cpu_timer(int cpu, Nanos period);

class Program {
 public:
  // Loads it and attaches the hooks, with no target yet. Throws Error.
  explicit Program(const RecordOptions& options);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  volatile dw_shared& shared() const;
  EventMemory event_memory() const;  // Only of a trace.
  void want_process(Pid pid);
  void watch_cgroup_members();
  void excuse(std::uint64_t site);
  // Starts the timers of CPUs that have come online since the last call, and counts them.
  std::uint64_t sample_new_cpus();

  // These run an iterator over all tasks. Another thread may read() meanwhile.
  void adopt_existing();
  void preview_threads();
  void close_remaining();

  // Returns early if the ring fills up or a signal comes.
  void wait(Nanos limit) const;
  void also_wait_for(int fd) const;
  // Passes on records until there are none or `deadline` has come.
  void read(const std::function<void(Bytes)>& receive, Nanos deadline);

 private:
  using Link = std::unique_ptr<bpf_link, int (*)(bpf_link*)>;

  void load(std::string_view kernel_types);
  void attach_trace();
  bool start_timer(int cpu);
  bpf_program* program(const char* name) const;
  int map(const char* name) const;
  void attach(const char* name);
  void keep(bpf_link* link, const char* name);
  void iterate(const char* name);
  static int deliver(void* self, void* data, std::size_t size);

  std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  dw_settings settings_;
  MemoryMap shared_;
  MemoryMap events_;
  MemoryMap event_tails_;
  std::vector<Link> links_;
  CpuWatch cpus_;
  std::map<int, Link> timers_;

  // For the length of a read().
  const std::function<void(Bytes)>* receive_ = nullptr;
  Nanos deadline_ = 0;
  std::exception_ptr failure_;
};

}  // namespace dwell::bpf
