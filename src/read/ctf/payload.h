// Writes an event's fields to the wire, by a plan that is made once for its class.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/time.h"
#include "read/ctf/library.h"
#include "read/ctf/wire.h"

namespace dwell::ctf {

class PayloadWriter {
 public:
  explicit PayloadWriter(WireWriter& out) : out_(out) {}

  void write(const bt_event* event, Nanos ts, std::int32_t cpu);

 private:
  // The members of the stream's context, of the event's own, and of its payload.
  struct Part {
    const bt_field* (*borrow)(const bt_event*);
    std::vector<std::pair<std::uint64_t, Shape>> members;  // With their indexes.
  };
  struct Plan {
    std::uint32_t index = 0;
    std::vector<Part> parts;
  };

  const Plan& plan_of(const bt_event* event);
  void write_field(const bt_field* field, Shape shape);

  WireWriter& out_;
  std::unordered_map<const bt_event_class*, Plan> plans_;
};

// Unset if the structure has no such member, or it is no integer.
std::optional<std::int64_t> integer_member(const bt_field* structure, const char* name);

}  // namespace dwell::ctf
