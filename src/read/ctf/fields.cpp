#include "read/ctf/fields.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "read/kernel/json_string.h"

namespace dwell::ctf {
namespace {

bool is_list(Shape shape) { return shape == Shape::unsigned_list || shape == Shape::signed_list; }

ByteCursor cursor_on(std::string_view bytes) { return ByteCursor(std::as_bytes(std::span(bytes))); }

// Gathers short pieces, since each call that appends to a string costs more than its bytes.
class Pen {
 public:
  explicit Pen(std::string& out) : out_(out) {}

  void letter(char letter) {
    make_room(1);
    *end_++ = letter;
  }
  void text(std::string_view text) {
    if (text.size() > buffer_.size()) return void(flushed() += text);
    make_room(text.size());
    end_ = std::copy(text.begin(), text.end(), end_);
  }
  void number(std::uint64_t bits, bool is_signed) {
    constexpr std::size_t kLongest = 20;
    make_room(kLongest);
    end_ = is_signed ? std::to_chars(end_, end_ + kLongest, static_cast<std::int64_t>(bits)).ptr
                     : std::to_chars(end_, end_ + kLongest, bits).ptr;
  }
  std::string& flushed() {
    const char* end = std::exchange(end_, buffer_.data());
    return out_.append(buffer_.data(), end - buffer_.data());
  }

 private:
  void make_room(std::size_t size) {
    if (size > static_cast<std::size_t>(buffer_.end() - end_)) flushed();
  }

  std::string& out_;
  std::array<char, 512> buffer_;
  char* end_ = buffer_.data();
};

// perf's own, and those that every tracepoint has, are columns of `events`.
bool is_envelope(std::string_view name) {
  return name.starts_with("perf_") || name.starts_with("common_");
}

}  // namespace

Layout::Layout(ByteCursor& record)
    : full_name(take_text(record)), bytes(record.read<std::uint32_t>()) {
  while (record.remaining() > 0) {
    const auto scope = record.read<Scope>();
    const Field& field = fields.emplace_back(Field{scope, std::string(take_text(record))});
    std::uint32_t& slot = slots_[slot_of(scope, field.name)];
    slot = slot == 0 ? static_cast<std::uint32_t>(fields.size()) : kShared;
  }
  const auto either = [&](std::string_view in_payload, std::string_view in_context) {
    const FieldIndex index = find(Scope::payload, in_payload);
    return index ? index : find(Scope::context, in_context);
  };
  tid = either("perf_tid", "tid");
  pid = either("perf_pid", "pid");
  cpu = either("perf_cpu", "cpu_id");
  virtual_tid = find(Scope::context, "vtid");
  virtual_pid = find(Scope::context, "vpid");
  comm = find(Scope::context, "procname");
  period = find(Scope::payload, "perf_period");
  ip = find(Scope::payload, "perf_ip");
  perf_chain = find(Scope::payload, "perf_callchain");
  kernel_chain = find(Scope::context, "callstack_kernel");
  user_chain = find(Scope::context, "callstack_user");
  is_perf_sample = (ip || period) && !find(Scope::payload, "common_type");

  const std::size_t colon = full_name.find(':');
  name = full_name.substr(colon + 1);
  if (colon != full_name.npos) subsystem = full_name.substr(0, colon);

  for (std::size_t i = 0; i < fields.size(); ++i) {
    Field& field = fields[i];
    const bool in_context = field.scope == Scope::context;
    const bool is_used =
        tid == i || pid == i || comm == i || field.name.find("callstack_") != field.name.npos;
    if (in_context ? is_used || find(Scope::payload, field.name) : is_envelope(field.name))
      continue;
    append_json_string(field.json_key, field.name);
    field.json_key += ':';
    in_json.push_back(i);
    // LTTng puts the length of a sequence before it, and perf the call's number before all.
    const bool is_argument = !in_context && !field.name.starts_with('_') &&
                             !field.name.ends_with("syscall_nr") &&
                             !(field.name == "nr" && ip && arguments.empty());
    if (is_argument) arguments.push_back(i);
  }
}

// An event's own fields come last, and are asked for most.
FieldIndex Layout::search(Scope scope, std::string_view field) const {
  for (std::size_t i = fields.size(); i-- > 0;) {
    if (fields[i].scope == scope && fields[i].name == field) return i;
  }
  return std::nullopt;
}

void EventFields::read(const Layout& layout, ByteCursor& record) {
  layout_ = &layout;
  values_.resize(layout.fields.size());
  for (Value& value : values_) {
    value.shape = record.read<Shape>();
    if (is_number(value.shape)) {
      value.number = record.read<std::uint64_t>();
    } else {
      value.bytes = take_text(record);
    }
  }
}

std::optional<std::string_view> EventFields::text_at(FieldIndex index) const {
  if (!index || values_[*index].shape != Shape::text) return std::nullopt;
  const std::string_view bytes = values_[*index].bytes;
  return bytes.substr(0, bytes.find('\0'));
}

void EventFields::append_list(FieldIndex index, std::vector<std::uint64_t>& out) const {
  if (!index || !is_list(values_[*index].shape)) return;
  for (ByteCursor items = cursor_on(values_[*index].bytes); items.remaining() > 0;) {
    out.push_back(items.read<std::uint64_t>());
  }
}

std::optional<std::int64_t> EventFields::number(std::string_view name) const {
  return number_at(layout_->find(Scope::payload, name));
}

std::optional<std::string_view> EventFields::text(std::string_view name) const {
  return text_at(layout_->find(Scope::payload, name));
}

std::size_t EventFields::arguments(std::span<std::uint64_t, 6> out) const {
  std::size_t count = 0;
  if (const FieldIndex list = layout_->find(Scope::payload, "args");
      list && is_list(values_[*list].shape)) {
    ByteCursor items = cursor_on(values_[*list].bytes);
    while (items.remaining() > 0 && count < out.size()) out[count++] = items.read<std::uint64_t>();
    return count;
  }
  // In place of a pointer LTTng may have what it points to.
  for (const std::size_t index : layout_->arguments) {
    if (count < out.size()) out[count++] = static_cast<std::uint64_t>(number_at(index).value_or(0));
  }
  return count;
}

void EventFields::append_json(std::string& out) const {
  Pen pen(out);
  char separator = '{';
  for (const std::size_t i : layout_->in_json) {
    pen.letter(std::exchange(separator, ','));
    pen.text(layout_->fields[i].json_key);
    const Value& value = values_[i];
    if (is_number(value.shape)) {
      pen.number(value.number, value.shape == Shape::signed_number);
    } else if (value.shape == Shape::text) {
      append_json_string(pen.flushed(), text_at(i).value_or(""));
    } else if (value.shape == Shape::json) {
      pen.text(value.bytes);
    } else {
      pen.letter('[');
      for (ByteCursor items = cursor_on(value.bytes); items.remaining() > 0;) {
        if (items.position() > 0) pen.letter(',');
        pen.number(items.read<std::uint64_t>(), value.shape == Shape::signed_list);
      }
      pen.letter(']');
    }
  }
  if (separator == '{') pen.letter('{');
  pen.letter('}');
  pen.flushed();
}

}  // namespace dwell::ctf
