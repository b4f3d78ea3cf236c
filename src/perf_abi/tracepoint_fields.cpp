#include <algorithm>

#include "base/byte_order.h"
#include "base/json.h"
#include "perf_abi/tracepoint.h"

namespace dwell {
namespace {

using Field = Tracepoint::Field;

std::optional<Bytes> part_of(Bytes hit, std::size_t offset, std::size_t size) {
  if (offset > hit.size() || size > hit.size() - offset) return std::nullopt;
  return hit.subspan(offset, size);
}

std::int64_t sign_extended(std::uint64_t value, std::size_t width) {
  const std::size_t spare = 64 - 8 * width;
  return static_cast<std::int64_t>(value << spare) >> spare;
}

std::uint64_t unsigned_at(Bytes bytes, std::size_t width, bool big_endian) {
  return load_unsigned(bytes.first(std::min(width, bytes.size())), big_endian);
}

std::int64_t task_id_of(const Tracepoint& tracepoint, const Field& field, Bytes bytes) {
  return sign_extended(integer_of(tracepoint, field, bytes), field.width);
}

void write_integer(JsonWriter& json, const Tracepoint& tracepoint, const Field& field, Bytes bytes,
                   const Disclosure& disclosure) {
  if (field.role == Field::Role::task_id &&
      !disclosure.allows_id(task_id_of(tracepoint, field, bytes))) {
    json.null();
  } else if (field.is_signed) {
    json.value(integer_of(tracepoint, field, bytes));
  } else {
    json.value(static_cast<std::uint64_t>(integer_of(tracepoint, field, bytes)));
  }
}

bool may_show(const Tracepoint& tracepoint, const Field& field, std::string_view text, Bytes hit,
              const Disclosure& disclosure) {
  if (field.role != Field::Role::task_name) return true;
  if (!field.id_field) return disclosure.allows_name(text);
  const Field& id_field = tracepoint.fields[*field.id_field];
  const std::optional<Bytes> bytes = value_of(tracepoint, id_field, hit);
  if (!bytes) return false;
  // 0 is the idle task, but also what an id that was not filled in looks like.
  const std::int64_t id = task_id_of(tracepoint, id_field, *bytes);
  if (id > 0) return disclosure.allows_id(id);
  return text.starts_with("swapper/") || disclosure.allows_name(text);
}

}  // namespace

std::optional<Bytes> value_of(const Tracepoint& tracepoint, const Field& field, Bytes hit) {
  const std::optional<Bytes> bytes = part_of(hit, field.offset, field.size);
  if (!bytes) return std::nullopt;
  if (field.size == 0) return hit.subspan(field.offset);
  if (field.place == Field::Place::fixed) return bytes;
  const std::uint64_t place = unsigned_at(*bytes, 4, tracepoint.big_endian);
  const std::size_t base = field.place == Field::Place::relative ? field.offset + field.size : 0;
  return part_of(hit, base + (place & 0xffff), place >> 16);
}

std::int64_t integer_of(const Tracepoint& tracepoint, const Field& field, Bytes value) {
  // A system call's argument may be narrower than its field, and lies at the low end.
  if (tracepoint.big_endian && field.shape == Field::Shape::integer) {
    value = value.last(std::min(field.width, value.size()));
  }
  const std::uint64_t bits = unsigned_at(value, field.width, tracepoint.big_endian);
  return field.is_signed ? sign_extended(bits, field.width) : static_cast<std::int64_t>(bits);
}

std::string fields_json(const Tracepoint& tracepoint, Bytes hit, const Disclosure& disclosure) {
  JsonWriter json;
  json.begin_object();
  for (const Field& field : tracepoint.fields) {
    json.key(field.name);
    const std::optional<Bytes> bytes = value_of(tracepoint, field, hit);
    if (!bytes) {
      json.null();
    } else if (field.shape == Field::Shape::integer) {
      write_integer(json, tracepoint, field, *bytes, disclosure);
    } else if (field.shape == Field::Shape::array) {
      json.begin_array();
      for (Bytes rest = *bytes; rest.size() >= field.width; rest = rest.subspan(field.width)) {
        write_integer(json, tracepoint, field, rest, disclosure);
      }
      json.end_array();
    } else {
      std::string_view text(reinterpret_cast<const char*>(bytes->data()), bytes->size());
      text = text.substr(0, text.find('\0'));
      json.value(may_show(tracepoint, field, text, hit, disclosure) ? std::optional(text)
                                                                    : std::nullopt);
    }
  }
  std::string text = json.end_object().take();
  text.pop_back();  // The newline.
  return text;
}

}  // namespace dwell
