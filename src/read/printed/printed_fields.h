// A tracepoint's fields, recovered from what the kernel or libtraceevent printed for it.
#pragma once

#include <array>
#include <vector>

#include "read/kernel/fields.h"

namespace dwell {

// Whether the event's payload is free text: a program's marker, or trace_printk().
bool is_message(std::string_view event);

class PrintedFields final : public HitFields {
 public:
  // `event` is without its subsystem. The fields refer to `payload`. Returns false if the event is
  // one that the timeline interprets and lacks what that needs. Any other payload is readable: what
  // is not key=value becomes the field `text`.
  bool parse(std::string_view event, std::string_view payload);

  // Whether the payload ends as only a whole one does. For a last line without a line ending.
  bool surely_whole() const;

  std::optional<std::int64_t> number(std::string_view name) const override;
  std::optional<std::string_view> text(std::string_view name) const override;
  std::size_t arguments(std::span<std::uint64_t, 6> out) const override;
  void append_json(std::string& out) const override;

  void clear();
  void add_text(std::string_view name, std::string_view text);

 private:
  enum class Kind : std::uint8_t { text, signed_number, unsigned_number };
  struct Field {
    std::string_view name;
    std::string_view text;
    Kind kind = Kind::text;
    std::uint64_t bits = 0;
  };

  const Field* find(std::string_view name) const;
  void add_unsigned(std::string_view name, std::uint64_t value);
  void add_signed(std::string_view name, std::int64_t value);
  // As a number if it is one.
  void add(std::string_view name, std::string_view value);
  void add_argument(std::uint64_t value);

  // The forms, in payload_forms.cpp.
  void read_pairs(std::string_view payload);
  bool read_task(std::string_view task, std::string_view comm, std::string_view pid,
                 std::string_view prio);
  bool read_switch(std::string_view payload);
  bool read_wakeup(std::string_view payload);
  bool read_numbered_entry(std::string_view payload);
  bool read_numbered_exit(std::string_view payload);
  bool read_named_entry(std::string_view payload);
  bool read_named_exit(std::string_view payload);
  bool read_block(std::string_view payload);

  std::string_view payload_;
  std::vector<Field> fields_;
  std::array<std::uint64_t, 6> arguments_{};
  std::size_t argument_count_ = 0;
  bool has_args_field_ = false;
};

}  // namespace dwell
