// Reads the records of one recording, from one file or several, and replays them in time order.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "read/import.h"
#include "read/input.h"
#include "read/perf_data/description.h"
#include "read/perf_data/record_stream.h"
#include "read/perf_data/replay.h"
#include "read/perf_data/time_order.h"

namespace dwell::perf {

class FileSession {
 public:
  FileSession(Import& import, Description& description);

  // `input` holds the stream's bytes, and must outlive this object.
  void add(Input& input, RecordStream stream);
  // Returns the time at which the recording ends.
  Nanos run();

 private:
  struct Part {
    Input& input;
    RecordStream stream;
    Nanos newest = 0;
    bool ended = false;
  };

  std::optional<std::uint32_t> next_part() const;
  void count_unpacked(std::size_t bytes);
  void take(std::uint32_t part, const StreamRecord& record);
  void take_description(const RecordStream& stream, const StreamRecord& record);
  void hold(std::uint32_t index, const StreamRecord& record);
  bool deliver(const TimeOrder::Held& held, bool must);
  void step(std::size_t bytes);
  std::optional<double> progress() const;
  void complain(const RecordStream& stream, std::uint64_t offset, std::string_view what,
                std::string_view remedy);
  void state_counts();

  Import& import_;
  Description& description_;
  SampleStacks stacks_;
  Replay replay_;
  TimeOrder order_;
  std::deque<Part> parts_;

  std::map<std::uint32_t, std::uint64_t> counts_;  // By type.
  std::vector<std::byte> joined_;                  // The pieces of a record of simpleperf's.
  std::uint64_t all_bytes_ = 0;                    // 0 for a pipe.
  std::uint64_t unpacked_bytes_ = 0;
  std::uint64_t held_records_ = 0;
  std::uint64_t delivered_records_ = 0;
  std::uint64_t touched_bytes_ = 0;
};

}  // namespace dwell::perf
