// A tracepoint's layout, and its hits as JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"

namespace dwell {

struct Tracepoint {
  struct Field {
    enum class Shape : std::uint8_t { integer, text, array };
    // The last two hold only where the value lies: from the hit's start, or from the field's end.
    enum class Place : std::uint8_t { fixed, dynamic, relative };
    enum class Role : std::uint8_t { plain, task_id, task_name };

    std::string name;
    std::size_t offset = 0;
    std::size_t size = 0;   // 0 for an array that takes the rest of the hit.
    std::size_t width = 1;  // Of the integer, or of an array's element.
    bool is_signed = false;
    Shape shape = Shape::integer;
    Place place = Place::fixed;
    Role role = Role::plain;
    std::optional<std::size_t> id_field;  // For a task's name, the field with that task's id.
  };

  std::string subsystem;
  std::string name;
  std::uint16_t id = 0;
  std::vector<Field> fields;
  bool big_endian = false;
};

// The machine that a format comes from.
struct TracepointAbi {
  bool big_endian = false;
  std::size_t long_size = 8;
};

// What every hit begins with.
struct HitHeader {
  static constexpr unsigned kInterrupt = 0x08 | 0x10 | 0x40;  // Hard, soft and non-maskable.

  std::uint16_t id;
  std::uint8_t flags;
  std::uint8_t preempt_count;
  std::int32_t host_tid;  // In the first pid namespace, as are the ids in fields.
};

// Which tasks a recording may name.
class Disclosure {
 public:
  virtual ~Disclosure() = default;
  virtual bool allows_id(std::int64_t id) const = 0;
  virtual bool allows_name(std::string_view name) const = 0;
};

// `name` is SUBSYSTEM:EVENT, and `format` the text of its file in tracefs, which need not be
// trusted. Throws Error.
Tracepoint parse_tracepoint(const std::string& name, std::string_view format,
                            const TracepointAbi& abi = {});

// A field's bytes. Nothing if they lie outside the hit.
std::optional<Bytes> value_of(const Tracepoint& tracepoint, const Tracepoint::Field& field,
                              Bytes hit);
// The integer, or the array's element, that `value` begins with. An unsigned one keeps its bits.
std::int64_t integer_of(const Tracepoint& tracepoint, const Tracepoint::Field& field, Bytes value);

// A JSON object. A field is null if it names a task that it may not, or lies outside the hit.
std::string fields_json(const Tracepoint& tracepoint, Bytes hit, const Disclosure& disclosure);

}  // namespace dwell
