#include "read/printed/printed_fields.h"

#include <charconv>

#include "read/kernel/json_string.h"
#include "read/printed/scan.h"

namespace dwell {
namespace {

template <class Integer>
void append_number(std::string& out, Integer number) {
  std::array<char, 24> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

void PrintedFields::clear() {
  payload_ = {};
  fields_.clear();
  argument_count_ = 0;
  has_args_field_ = false;
}

bool PrintedFields::surely_whole() const {
  if (payload_.ends_with(')') || payload_.ends_with(']')) return true;
  if (fields_.empty()) return false;
  const Field& last = fields_.back();
  if (last.name == "ret") return last.text.ends_with("handled");
  return (last.name == "next_prio" || last.name == "target_cpu") && last.text.size() >= 3;
}

const PrintedFields::Field* PrintedFields::find(std::string_view name) const {
  for (const Field& field : fields_) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

std::optional<std::int64_t> PrintedFields::number(std::string_view name) const {
  const Field* field = find(name);
  if (field == nullptr || field->kind == Kind::text) return std::nullopt;
  return static_cast<std::int64_t>(field->bits);
}

std::optional<std::string_view> PrintedFields::text(std::string_view name) const {
  const Field* field = find(name);
  if (field == nullptr || field->kind != Kind::text) return std::nullopt;
  return field->text;
}

std::size_t PrintedFields::arguments(std::span<std::uint64_t, 6> out) const {
  std::copy_n(arguments_.begin(), argument_count_, out.begin());
  return argument_count_;
}

void PrintedFields::append_json(std::string& out) const {
  out += '{';
  for (const Field& field : fields_) {
    if (&field != fields_.data()) out += ',';
    append_json_string(out, field.name);
    out += ':';
    if (field.kind == Kind::text) append_json_string(out, field.text);
    if (field.kind == Kind::unsigned_number) append_number(out, field.bits);
    if (field.kind == Kind::signed_number)
      append_number(out, static_cast<std::int64_t>(field.bits));
  }
  if (has_args_field_) {
    out += R"(,"args":[)";
    for (std::size_t i = 0; i < argument_count_; ++i) {
      if (i > 0) out += ',';
      append_number(out, arguments_[i]);
    }
    out += ']';
  }
  out += '}';
}

void PrintedFields::add_text(std::string_view name, std::string_view text) {
  fields_.push_back({name, text});
}

void PrintedFields::add_unsigned(std::string_view name, std::uint64_t value) {
  fields_.push_back({name, {}, Kind::unsigned_number, value});
}

void PrintedFields::add_signed(std::string_view name, std::int64_t value) {
  fields_.push_back({name, {}, Kind::signed_number, static_cast<std::uint64_t>(value)});
}

void PrintedFields::add(std::string_view name, std::string_view value) {
  Field& field = fields_.emplace_back(Field{name, value});
  if (value.empty() || name.ends_with("comm") || name.ends_with("name")) return;
  // The kernel's option `fields` prints "0x21 (33)".
  if (value.starts_with("0x") && scan::contains(value, " (") && scan::take_last(value, ")")) {
    value = value.substr(value.rfind('(') + 1);
    if (value.empty()) return;
  }
  std::optional<std::uint64_t> bits;
  if (value.starts_with("0x") || name == "clone_flags") {
    bits = scan::hex_number(value);
  } else if (value.front() == '-') {
    if (const auto negative = parse_integer<std::int64_t>(value)) {
      field = {name, value, Kind::signed_number, static_cast<std::uint64_t>(*negative)};
    }
  } else if (value.front() != '0' || value.size() <= 3) {
    // CPUs are padded to three digits. What is padded further is hex or octal, and stays text.
    bits = parse_integer<std::uint64_t>(value);
  }
  if (bits) field = {name, value, Kind::unsigned_number, *bits};
}

void PrintedFields::add_argument(std::uint64_t value) {
  if (argument_count_ < arguments_.size()) arguments_[argument_count_++] = value;
}

}  // namespace dwell
