// The fields of one tracepoint hit, however its file stores them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace dwell {

// Names are those of the kernel's format file, or of LTTng. A text reader restores them where the
// kernel prints something else: `dev`, `sector` and `nr_sector`, `id`, `args` and `ret`.
class HitFields {
 public:
  virtual ~HitFields() = default;

  virtual std::optional<std::int64_t> number(std::string_view name) const = 0;
  // Also for a number that the source has only as a symbol, such as prev_state=D|K.
  virtual std::optional<std::string_view> text(std::string_view name) const = 0;
  // Those of a system call's entry, named or in `args`, in order. Returns how many there are.
  virtual std::size_t arguments(std::span<std::uint64_t, 6> out) const = 0;
  // All of them, as a JSON object.
  virtual void append_json(std::string& out) const = 0;
};

}  // namespace dwell
