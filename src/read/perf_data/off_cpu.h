// `perf record --off-cpu`. A BPF program adds up the time that each stack spent off the CPU, and
// perf writes those totals last, as samples without a real time. From perf 6.16, a long wait is
// a sample of its own, written as it ends.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/sink.h"
#include "read/kernel/timeline.h"
#include "read/perf_data/event_table.h"

namespace dwell::perf {

// What a total is sorted by.
inline constexpr Nanos kOffCpuTotalTime = std::numeric_limits<Nanos>::max();

bool is_off_cpu(const FileEvent& event);
bool is_off_cpu_total(const FileEvent& event, Nanos ts);

// Newer samples keep their thread, period and chain in their raw field. False if that is damaged.
bool unpack_off_cpu(const FileEvent& event, Record& record, CpuSample& sample);

// Stands in for the Timeline where a file has no switches to derive wall time from. A Timeline
// follows threads from moment to moment, and has ended them before their totals come.
class OffCpuThreads {
 public:
  explicit OffCpuThreads(Sink& sink) : sink_(sink) {}

  void named(Tid tid, std::string_view name);
  void forked(Nanos ts, Tid parent, Tid tid);
  void exited(Nanos ts, Tid tid);
  std::string_view name_of(Tid tid) const;

  void begin(Nanos ts);
  // It keeps its event, and also gives wall time if it tells of any.
  void sample(const FileEvent& event, const Occasion& at, std::int64_t weight, bool is_total,
              const RawStack& stack);
  void finish(Nanos ts);

 private:
  struct Life {
    std::string name;
    Nanos born = 0;
    std::optional<Nanos> died;
    bool started = false;  // The sink knows of it.
    StateTimes totals;
  };

  Nanos running_time_of(const FileEvent& event, std::int64_t weight);
  void end(Tid tid, const Life& life, Nanos ts);

  Sink& sink_;
  Nanos start_ = 0;
  std::unordered_map<Tid, Life> lives_;
  const FileEvent* clock_ = nullptr;  // The event whose samples stand for running time.
};

}  // namespace dwell::perf
