#include "read/ctf/payload.h"

#include "base/json.h"

namespace dwell::ctf {
namespace {

constexpr std::uint32_t kHeaderBytes = 6;  // Between LTTng's smallest and perf's.

bool is_a(const bt_field_class* kind, bt_field_class_type type) {
  return bt_field_class_type_is(bt.field_class_get_type(kind), type) != 0;
}

Shape shape_of(const bt_field_class* kind) {
  if (is_a(kind, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) return Shape::unsigned_number;
  if (is_a(kind, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) return Shape::signed_number;
  if (is_a(kind, BT_FIELD_CLASS_TYPE_STRING)) return Shape::text;
  if (!is_a(kind, BT_FIELD_CLASS_TYPE_ARRAY)) return Shape::json;
  const Shape item = shape_of(bt.field_class_array_borrow_element_field_class_const(kind));
  if (item == Shape::unsigned_number) return Shape::unsigned_list;
  return item == Shape::signed_number ? Shape::signed_list : Shape::json;
}

void write_json(JsonWriter& json, const bt_field* field) {
  const bt_field_class* kind = bt.field_borrow_class_const(field);
  if (is_a(kind, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
    json.value(bt.field_integer_unsigned_get_value(field));
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
    json.value(bt.field_integer_signed_get_value(field));
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_STRING)) {
    json.value(bt.field_string_get_value(field));
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
    json.value(double{bt.field_real_single_precision_get_value(field)});
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
    json.value(bt.field_real_double_precision_get_value(field));
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_VARIANT)) {
    write_json(json, bt.field_variant_borrow_selected_option_field_const(field));
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_ARRAY)) {
    json.begin_array();
    for (std::uint64_t i = 0; i < bt.field_array_get_length(field); ++i) {
      write_json(json, bt.field_array_borrow_element_field_by_index_const(field, i));
    }
    json.end_array();
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
    json.begin_object();
    for (std::uint64_t i = 0; i < bt.field_class_structure_get_member_count(kind); ++i) {
      json.key(bt.field_class_structure_member_get_name(
          bt.field_class_structure_borrow_member_by_index_const(kind, i)));
      write_json(json, bt.field_structure_borrow_member_field_by_index_const(field, i));
    }
    json.end_object();
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_BOOL)) {
    json.value(bt.field_bool_get_value(field) != 0);
  } else if (is_a(kind, BT_FIELD_CLASS_TYPE_BIT_ARRAY)) {
    json.value(bt.field_bit_array_get_value_as_integer(field));
  } else {
    json.null();  // CTF 2's blobs and optional fields.
  }
}

bool is_never_read(std::string_view field) {
  return field == "perf_id" || field == "perf_stream_id" || field == "common_preempt_count";
}

std::uint64_t bits_of(const bt_field* field, bool is_signed) {
  return is_signed ? static_cast<std::uint64_t>(bt.field_integer_signed_get_value(field))
                   : bt.field_integer_unsigned_get_value(field);
}

}  // namespace

std::optional<std::int64_t> integer_member(const bt_field* structure, const char* name) {
  const bt_field* member =
      structure != nullptr ? bt.field_structure_borrow_member_field_by_name_const(structure, name)
                           : nullptr;
  if (member == nullptr) return std::nullopt;
  const Shape shape = shape_of(bt.field_borrow_class_const(member));
  if (!is_number(shape)) return std::nullopt;
  return static_cast<std::int64_t>(bits_of(member, shape == Shape::signed_number));
}

const PayloadWriter::Plan& PayloadWriter::plan_of(const bt_event* event) {
  const bt_event_class* event_class = bt.event_borrow_class_const(event);
  const auto [entry, is_new] = plans_.try_emplace(event_class);
  Plan& plan = entry->second;
  if (!is_new) return plan;
  plan.index = static_cast<std::uint32_t>(plans_.size() - 1);

  const char* name = bt.event_class_get_name(event_class);
  out_.begin(Tag::event_class);
  out_.text(name != nullptr ? name : "");
  std::uint64_t bytes = kHeaderBytes;
  std::vector<std::pair<Scope, const char*>> fields;
  for (const auto borrow :
       {bt.event_borrow_common_context_field_const, bt.event_borrow_specific_context_field_const,
        bt.event_borrow_payload_field_const}) {
    const bt_field* structure = borrow(event);
    if (structure == nullptr) continue;
    const bt_field_class* kind = bt.field_borrow_class_const(structure);
    Part& part = plan.parts.emplace_back(Part{borrow});
    for (std::uint64_t i = 0; i < bt.field_class_structure_get_member_count(kind); ++i) {
      const auto* member = bt.field_class_structure_borrow_member_by_index_const(kind, i);
      const bt_field_class* type = bt.field_class_structure_member_borrow_field_class_const(member);
      const char* member_name = bt.field_class_structure_member_get_name(member);
      const bool is_integer = is_a(type, BT_FIELD_CLASS_TYPE_INTEGER);
      bytes += is_integer ? bt.field_class_integer_get_field_value_range(type) / 8 : 16;
      if (is_never_read(member_name)) continue;
      part.members.emplace_back(i, shape_of(type));
      fields.emplace_back(
          borrow == bt.event_borrow_payload_field_const ? Scope::payload : Scope::context,
          member_name);
    }
  }
  out_.put(static_cast<std::uint32_t>(bytes));
  for (const auto& [scope, field] : fields) out_.put(scope).text(field);
  out_.end();
  return plan;
}

void PayloadWriter::write_field(const bt_field* field, Shape shape) {
  out_.put(shape);
  if (is_number(shape)) {
    out_.put(bits_of(field, shape == Shape::signed_number));
  } else if (shape == Shape::text) {
    out_.text({bt.field_string_get_value(field), bt.field_string_get_length(field)});
  } else if (shape == Shape::json) {
    JsonWriter json;
    write_json(json, field);
    std::string text = json.take();
    text.pop_back();  // The newline.
    out_.text(text);
  } else {
    const std::uint64_t count = bt.field_array_get_length(field);
    out_.put(static_cast<std::uint32_t>(count * sizeof(std::uint64_t)));
    for (std::uint64_t i = 0; i < count; ++i) {
      out_.put(bits_of(bt.field_array_borrow_element_field_by_index_const(field, i),
                       shape == Shape::signed_list));
    }
  }
}

void PayloadWriter::write(const bt_event* event, Nanos ts, std::int32_t cpu) {
  const Plan& plan = plan_of(event);
  out_.begin(Tag::event);
  out_.put(plan.index).put(ts).put(cpu);
  for (const Part& part : plan.parts) {
    const bt_field* structure = part.borrow(event);
    for (const auto& [index, shape] : part.members) {
      write_field(bt.field_structure_borrow_member_field_by_index_const(structure, index), shape);
    }
  }
  out_.end();
}

}  // namespace dwell::ctf
