// The formats of a file's tracepoints, in the container that perf shares with trace-cmd.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/byte_cursor.h"
#include "perf_abi/tracepoint.h"

namespace dwell::perf {

class TracingData {
 public:
  // False if it is damaged. The formats before the damage are kept.
  bool read(Bytes bytes);
  // Nothing if its format is absent, or makes no sense.
  std::optional<Tracepoint> tracepoint(std::uint64_t id) const;

 private:
  struct FormatText {
    std::string name;  // SUBSYSTEM:EVENT.
    std::string text;
  };

  void add(std::string_view subsystem, std::string_view text);

  TracepointAbi abi_;
  // Parsed only for events that have hits.
  std::map<std::uint64_t, FormatText> by_id_;
};

}  // namespace dwell::perf
