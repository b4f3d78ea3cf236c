// Tells the timeline and the sink what the kernel's records say. They come in time order.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "read/import.h"
#include "read/kernel/timeline.h"
#include "read/perf_data/description.h"
#include "read/perf_data/off_cpu.h"
#include "read/perf_data/sample_stacks.h"

namespace dwell::perf {

class Replay {
 public:
  Replay(Import& import, Description& description, SampleStacks& stacks);

  // A record with the time 0 is one that perf made up for what was there at the start. Returns
  // false if it turns out to be damaged.
  bool on(FileEvent& event, const Record& record);
  // Returns the time at which the recording ends.
  Nanos finish();

 private:
  void prepare();
  void start_at(Nanos ts);
  Occasion occasion_of(const FileEvent& event, const Record& record);
  void on_sample(FileEvent& event, const Record& record, const CpuSample& sample);
  void on_hit(const FileEvent& event, const Occasion& at, Bytes raw_fields, const RawStack* stack);
  void on_counters(FileEvent& event, const Occasion& at, const CpuSample& sample,
                   const RawStack& stack);
  bool on_off_cpu(const FileEvent& event, Record record, CpuSample sample);
  void emit(const FileEvent& event, const Occasion& at, std::uint64_t period, const RawStack& stack,
            bool is_total = false);
  void on_mapping(const Record& record, Mapping mapping);
  void on_switch(const Occasion& at, const Switch& change);
  void on_task(const Record& record);
  void on_loss(const FileEvent& event, const Record& record);

  Sink& sink_;
  Description& description_;
  SampleStacks& stacks_;
  Timeline timeline_;
  std::optional<OffCpuThreads> off_cpu_;
  bool timeline_is_used_ = true;  // Else `off_cpu_` has the threads, and not just their names.

  bool prepared_ = false;
  std::optional<Nanos> start_;
  Nanos now_ = 0;
  // By the counter's id and, where each thread counts for itself, the thread.
  std::map<std::pair<std::uint64_t, Tid>, std::uint64_t> last_counts_;
  std::vector<CounterValue> counters_;
  std::uint64_t lost_in_rings_ = 0;
  std::uint64_t lost_in_total_ = 0;
  std::uint64_t hits_without_format_ = 0;
  std::uint64_t strange_counters_ = 0;
};

}  // namespace dwell::perf
