// A thread's general registers, of which a recorder may know only some.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace dwell {

// The x86-64 registers by their DWARF numbers; the return address column holds the ip.
enum class Reg : std::uint8_t {
  ax,
  dx,
  cx,
  bx,
  si,
  di,
  bp,
  sp,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
  ip
};
inline constexpr unsigned kRegisterCount = 17;

class Registers {
 public:
  void set(Reg reg, std::uint64_t value) {
    values_[static_cast<unsigned>(reg)] = value;
    known_ |= bit(reg);
  }
  void forget(Reg reg) { known_ &= ~bit(reg); }
  std::optional<std::uint64_t> get(Reg reg) const {
    if ((known_ & bit(reg)) == 0) return std::nullopt;
    return values_[static_cast<unsigned>(reg)];
  }

 private:
  static std::uint32_t bit(Reg reg) { return 1U << static_cast<unsigned>(reg); }

  std::array<std::uint64_t, kRegisterCount> values_{};
  std::uint32_t known_ = 0;
};

}  // namespace dwell
