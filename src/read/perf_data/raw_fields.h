// The fields of a tracepoint's hit, as the kernel laid them out.
#pragma once

#include "perf_abi/tracepoint.h"
#include "read/kernel/fields.h"

namespace dwell::perf {

class RawFields final : public HitFields {
 public:
  RawFields(const Tracepoint& tracepoint, Bytes hit) : tracepoint_(tracepoint), hit_(hit) {}

  std::optional<std::int64_t> number(std::string_view name) const override;
  std::optional<std::string_view> text(std::string_view name) const override;
  std::size_t arguments(std::span<std::uint64_t, 6> out) const override;
  void append_json(std::string& out) const override;

 private:
  const Tracepoint::Field* find(std::string_view name, Tracepoint::Field::Shape shape) const;

  const Tracepoint& tracepoint_;
  Bytes hit_;
};

}  // namespace dwell::perf
