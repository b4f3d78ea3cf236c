// How to get a caller's registers from its callee's, at one instruction.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/registers.h"

namespace dwell {

// The registers that a function must give back as it found them, besides the stack pointer.
inline constexpr std::array kCalleeSaved{Reg::bx, Reg::bp, Reg::r12, Reg::r13, Reg::r14, Reg::r15};
inline constexpr std::array kCallerSaved{Reg::ax, Reg::cx, Reg::dx,  Reg::si, Reg::di,
                                         Reg::r8, Reg::r9, Reg::r10, Reg::r11};

// Where the caller's value of one register is. The CFA is the stack pointer before the call.
struct Recovery {
  enum class How : std::uint8_t {
    lost,
    at_cfa,         // In memory, at the CFA plus `operand`.
    cfa_plus,       // It is the CFA plus `operand`.
    in_register,    // In the register numbered `operand`.
    at_expression,  // In memory, at what `expression` gives.
    expression,     // It is what `expression` gives.
  };
  Reg reg{};
  How how = How::lost;
  std::int64_t operand = 0;
  std::string_view expression;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison.
  std::strong_ordering operator<=>(const Recovery&) const = default;
};

struct Rule {
  enum class Kind : std::uint8_t {
    call,
    root,         // There is no caller.
    fiber_root,   // A root that is returned into without having called.
    signal,       // A trampoline: likewise returned into. The "caller" was interrupted.
    after_clone,  // A root in the new thread, where the system call gave 0; else like `call`.
    dead_end,     // There is a caller, but on another stack, and no trace of it is left.
  };
  Kind kind = Kind::call;
  bool inferred = false;  // From the instructions rather than a table, so it may be wrong.
  Reg cfa_base = Reg::sp;
  std::int64_t cfa_offset = 8;
  std::string cfa_expression;        // If not empty, it replaces the two above.
  std::vector<Recovery> recoveries;  // A callee-saved register that is not listed is unchanged.

  // Whether a return address that leads here is the function's start rather than a call's end.
  bool is_returned_into() const { return kind == Kind::signal || kind == Kind::fiber_root; }

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in the generated comparison.
  std::strong_ordering operator<=>(const Rule&) const = default;
};

// The return address is just below the CFA, and nothing was saved.
inline Rule plain_rule(Reg base, std::int64_t offset) {
  return {
      .cfa_base = base, .cfa_offset = offset, .recoveries = {{Reg::ip, Recovery::How::at_cfa, -8}}};
}

// After `push %rbp; mov %rsp,%rbp`. Where the other registers were saved is not known.
inline Rule frame_pointer_rule() {
  Rule rule = plain_rule(Reg::bp, 16);
  for (const Reg reg : kCalleeSaved) {
    rule.recoveries.push_back(reg == Reg::bp ? Recovery{reg, Recovery::How::at_cfa, -16}
                                             : Recovery{reg, Recovery::How::lost});
  }
  return rule;
}

// Keeps each distinct rule once. Compilers use few frame layouts, so most rows share their rule.
class RulePool {
 public:
  const Rule* intern(const Rule& rule) { return &*rules_.insert(rule).first; }

 private:
  std::set<Rule> rules_;
};

}  // namespace dwell
