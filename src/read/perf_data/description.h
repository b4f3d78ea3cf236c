// What a file says of itself and its machine. The file form keeps this in sections, and the pipe
// form in records.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "perf_abi/cursor.h"
#include "read/perf_data/event_table.h"
#include "read/perf_data/tracing_data.h"

namespace dwell::perf {

// How the mapping of the kernel's image begins; the name of a symbol follows.
inline constexpr std::string_view kKernelImage = "[kernel.kallsyms]";

class Description {
 public:
  explicit Description(bool swapped) : swapped_(swapped), events_(swapped) {}

  // These return false for what is damaged. Kinds that are of no use here are passed over.
  bool add_feature(std::uint64_t feature, Bytes bytes);
  // `record` has its header, and `payload` is what follows some types.
  bool add_record(const RecordHeader& header, Bytes record, Bytes payload);

  bool swapped() const { return swapped_; }
  EventTable& events() { return events_; }
  // Gives the event its name, a tracepoint its format, and both their machine's registers.
  void settle(FileEvent& event) const;
  // In hex. Empty if the file has none for the path, or several.
  std::string_view build_id_of(std::string_view path) const;

  // As rows of `meta`.
  const std::map<std::string, std::string, std::less<>>& facts() const { return facts_; }
  std::string_view fact(std::string_view key) const;
  // The wall-clock time less that of the records.
  std::optional<Nanos> clock_offset() const { return clock_offset_; }
  // The records go on in other files of its folder.
  bool has_parts() const { return has_parts_; }

 private:
  void read_build_id(SwappingCursor& cursor);
  void read_event_names(SwappingCursor& cursor);
  void read_simpleperf_facts(SwappingCursor& cursor);
  void read_attr(SwappingCursor& cursor, Bytes body);

  bool swapped_;
  EventTable events_;
  TracingData tracing_;
  std::map<std::string, std::string, std::less<>> facts_, build_ids_;
  // By the event's type and config.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> names_;
  std::optional<Nanos> clock_offset_;
  bool has_parts_ = false;
};

}  // namespace dwell::perf
