#include <cstring>

#include "base/json.h"
#include "record/tracepoints/tracepoint.h"

namespace dwell {
namespace {

using Field = Tracepoint::Field;

std::optional<Bytes> part_of(Bytes hit, std::size_t offset, std::size_t size) {
  if (offset > hit.size() || size > hit.size() - offset) return std::nullopt;
  return hit.subspan(offset, size);
}

std::optional<Bytes> value_of(const Field& field, Bytes hit) {
  const std::optional<Bytes> bytes = part_of(hit, field.offset, field.size);
  if (!bytes) return std::nullopt;
  if (field.size == 0) return hit.subspan(field.offset);
  if (field.place == Field::Place::fixed) return bytes;
  ByteCursor cursor(*bytes);
  const std::size_t offset = cursor.read<std::uint16_t>();
  const std::size_t size = cursor.read<std::uint16_t>();
  const std::size_t base = field.place == Field::Place::relative ? field.offset + field.size : 0;
  return part_of(hit, base + offset, size);
}

std::uint64_t unsigned_at(Bytes bytes, std::size_t width) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), width);
  return value;
}

std::int64_t signed_at(Bytes bytes, std::size_t width) {
  const std::size_t spare = 64 - 8 * width;
  return static_cast<std::int64_t>(unsigned_at(bytes, width) << spare) >> spare;
}

void write_integer(JsonWriter& json, const Field& field, Bytes bytes,
                   const Disclosure& disclosure) {
  if (field.role == Field::Role::task_id && !disclosure.allows_id(signed_at(bytes, field.width))) {
    json.null();
  } else if (field.is_signed) {
    json.value(signed_at(bytes, field.width));
  } else {
    json.value(unsigned_at(bytes, field.width));
  }
}

bool may_show(const Tracepoint& tracepoint, const Field& field, std::string_view text, Bytes hit,
              const Disclosure& disclosure) {
  if (field.role != Field::Role::task_name) return true;
  if (!field.id_field) return disclosure.allows_name(text);
  const Field& id_field = tracepoint.fields[*field.id_field];
  const std::optional<Bytes> bytes = value_of(id_field, hit);
  if (!bytes) return false;
  // 0 is the idle task, but also what an id that was not filled in looks like.
  const std::int64_t id = signed_at(*bytes, id_field.width);
  if (id > 0) return disclosure.allows_id(id);
  return text.starts_with("swapper/") || disclosure.allows_name(text);
}

}  // namespace

std::string fields_json(const Tracepoint& tracepoint, Bytes hit, const Disclosure& disclosure) {
  JsonWriter json;
  json.begin_object();
  for (const Field& field : tracepoint.fields) {
    json.key(field.name);
    const std::optional<Bytes> bytes = value_of(field, hit);
    if (!bytes) {
      json.null();
    } else if (field.shape == Field::Shape::integer) {
      write_integer(json, field, *bytes, disclosure);
    } else if (field.shape == Field::Shape::array) {
      json.begin_array();
      for (Bytes rest = *bytes; rest.size() >= field.width; rest = rest.subspan(field.width)) {
        write_integer(json, field, rest, disclosure);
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
