// The events that a file was recorded with, and which of them each record belongs to.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "perf_abi/records.h"
#include "perf_abi/tracepoint.h"

namespace dwell::perf {

struct FileEvent {
  // Bits of `flags`, which are perf_event_attr's bit fields.
  enum Flag : std::uint8_t {
    inherit = 1,
    exclude_user = 4,
    exclude_kernel = 5,
    exclude_hv = 6,
    frequency = 10,
    precise_ip = 15,  // And the next.
    sample_id_all = 18,
    exclude_host = 19,
    exclude_guest = 20,
    context_switch = 26,
  };

  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t period = 0;  // Or the frequency.
  std::uint64_t flags = 0;
  std::uint32_t breakpoint_type = 0;
  std::uint64_t breakpoint_address = 0;
  std::uint16_t deepest_chain = 0;  // 0 if the file does not say.
  Layout layout;
  std::string name;  // Empty until the file has given one, or its first sample has come.
  std::optional<Tracepoint> tracepoint;
  bool settled = false;  // Its name and format have been looked up.

  bool has(Flag flag) const { return (flags >> flag & 1) != 0; }
  bool samples(std::uint64_t field) const { return (layout.sample_type & field) != 0; }
};

class EventTable {
 public:
  explicit EventTable(bool swapped) : swapped_(swapped) {}

  // `attr` is a perf_event_attr of any version, and `ids` are 64 bits each.
  void add(Bytes attr, Bytes ids);
  void add_id(std::uint64_t index, std::uint64_t id);

  // These give null for an unknown one. An event stays where it is.
  FileEvent* with_id(std::uint64_t id);
  FileEvent* of_record(Bytes record, std::uint32_t type);

  std::deque<FileEvent>& all() { return events_; }

 private:
  bool swapped_;
  std::deque<FileEvent> events_;
  std::unordered_map<std::uint64_t, FileEvent*> by_id_;
};

// What perf calls an event that its file gives no name: "cycles:ppp", "raw 0x1a8".
std::string generic_name_of(const FileEvent& event);

}  // namespace dwell::perf
