#include "read/perf_data/raw_fields.h"

#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

using Field = Tracepoint::Field;

// Whoever has the file has its fields.
class EveryTask final : public Disclosure {
 public:
  bool allows_id(std::int64_t /*id*/) const override { return true; }
  bool allows_name(std::string_view /*name*/) const override { return true; }
};

}  // namespace

const Field* RawFields::find(std::string_view name, Field::Shape shape) const {
  for (const Field& field : tracepoint_.fields) {
    if (field.name == name && field.shape == shape) return &field;
  }
  return nullptr;
}

std::optional<std::int64_t> RawFields::number(std::string_view name) const {
  // These begin every hit, whatever its format.
  static const Field pid{
      .offset = offsetof(HitHeader, host_tid), .size = 4, .width = 4, .is_signed = true};
  static const Field flags{.offset = offsetof(HitHeader, flags), .size = 1};
  const Field* field = name == "common_pid"     ? &pid
                       : name == "common_flags" ? &flags
                                                : find(name, Field::Shape::integer);
  const auto value = field != nullptr ? value_of(tracepoint_, *field, hit_) : std::nullopt;
  return value ? std::optional(integer_of(tracepoint_, *field, *value)) : std::nullopt;
}

std::optional<std::string_view> RawFields::text(std::string_view name) const {
  const Field* field = find(name, Field::Shape::text);
  const auto value = field != nullptr ? value_of(tracepoint_, *field, hit_) : std::nullopt;
  if (!value) return std::nullopt;
  return SwappingCursor(*value, false).padded_text(value->size());
}

std::size_t RawFields::arguments(std::span<std::uint64_t, 6> out) const {
  std::size_t count = 0;
  if (const Field* array = find("args", Field::Shape::array)) {
    Bytes rest = value_of(tracepoint_, *array, hit_).value_or(Bytes());
    for (; count < out.size() && rest.size() >= array->width; rest = rest.subspan(array->width)) {
      out[count++] = integer_of(tracepoint_, *array, rest);
    }
    return count;
  }
  // The first field is the call's number. The others are whole registers, as in `args`.
  for (std::size_t i = 1; i < tracepoint_.fields.size() && count < out.size(); ++i) {
    // Since Linux 6.19, what some of them point to follows, such as __filename_val.
    if (tracepoint_.fields[i].place != Field::Place::fixed) break;
    const Field whole{
        .offset = tracepoint_.fields[i].offset, .size = tracepoint_.fields[i].size, .width = 8};
    const std::optional<Bytes> value = value_of(tracepoint_, whole, hit_);
    out[count++] = value ? integer_of(tracepoint_, whole, *value) : 0;
  }
  return count;
}

void RawFields::append_json(std::string& out) const {
  out += fields_json(tracepoint_, hit_, EveryTask());
}

}  // namespace dwell::perf
