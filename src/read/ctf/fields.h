// The fields of one event, as they come off the wire.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/ctf/wire.h"
#include "read/kernel/fields.h"

namespace dwell::ctf {

using FieldIndex = std::optional<std::size_t>;

// What is worked out once for each class of events.
struct Layout {
  struct Field {
    Scope scope = Scope::payload;
    std::string name;
    std::string json_key;  // Quoted, with its colon. Empty if it is left out of the JSON.
  };

  // From the rest of an event_class record.
  explicit Layout(ByteCursor& record);

  FieldIndex find(Scope scope, std::string_view field) const {
    const std::uint32_t slot = slots_[slot_of(scope, field)];
    if (slot == kShared) return search(scope, field);
    if (slot == 0 || fields[slot - 1].scope != scope || fields[slot - 1].name != field) return {};
    return slot - 1;
  }

  std::string subsystem;
  std::string name;
  std::string full_name;
  std::uint32_t bytes = 0;
  std::vector<Field> fields;
  std::vector<std::size_t> in_json;
  std::vector<std::size_t> arguments;  // Those of a named system call.
  bool is_perf_sample = false;         // Not of a tracepoint.
  // Where perf, or a context that was added to LTTng's channel, tells of the task and its stack.
  FieldIndex tid, pid, virtual_tid, virtual_pid, comm, cpu, period, ip;
  FieldIndex perf_chain, kernel_chain, user_chain;

 private:
  static constexpr std::size_t kSlots = 256;
  static constexpr std::uint32_t kShared = UINT32_MAX;

  // Several fields of each event are looked up by name, so this has to be quicker than a hash.
  static std::size_t slot_of(Scope scope, std::string_view name) {
    if (name.empty()) return 0;
    const int letters = 7 * name.front() + 3 * name[name.size() / 2] + name.back();
    return (37 * name.size() + letters + static_cast<std::size_t>(scope)) % kSlots;
  }
  FieldIndex search(Scope scope, std::string_view field) const;

  std::array<std::uint32_t, kSlots> slots_{};  // A field's index plus one.
};

class EventFields final : public HitFields {
 public:
  // From the rest of an event record, which must outlive their use.
  void read(const Layout& layout, ByteCursor& record);

  std::optional<std::int64_t> number_at(FieldIndex index) const {
    if (!index || !is_number(values_[*index].shape)) return std::nullopt;
    return static_cast<std::int64_t>(values_[*index].number);
  }
  std::optional<std::string_view> text_at(FieldIndex index) const;
  void append_list(FieldIndex index, std::vector<std::uint64_t>& out) const;

  std::optional<std::int64_t> number(std::string_view name) const override;
  std::optional<std::string_view> text(std::string_view name) const override;
  std::size_t arguments(std::span<std::uint64_t, 6> out) const override;
  void append_json(std::string& out) const override;

 private:
  struct Value {
    Shape shape = Shape::unsigned_number;
    std::uint64_t number = 0;
    std::string_view bytes;
  };

  const Layout* layout_ = nullptr;
  std::vector<Value> values_;
};

}  // namespace dwell::ctf
