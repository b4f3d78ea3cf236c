#include "unwind/step.h"

#include "unwind/expression.h"

namespace dwell {
namespace {

using How = Recovery::How;

constexpr std::uint64_t kRedZone = 128;

Recovered find_cfa(const Rule& rule, const StackCopy& stack, const Registers& registers) {
  if (!rule.cfa_expression.empty()) {
    return evaluate(rule.cfa_expression, std::nullopt, registers, stack);
  }
  Recovered cfa = Recovered::from(registers.get(rule.cfa_base), Stop::no_register);
  cfa.value += rule.cfa_offset;
  return cfa;
}

Recovered recover(const Recovery& recovery, std::uint64_t cfa, const StackCopy& stack,
                  const Registers& registers) {
  Recovered address{cfa + recovery.operand};
  switch (recovery.how) {
    case How::lost: return {0, Stop::no_register};
    case How::cfa_plus: return address;
    case How::expression: return evaluate(recovery.expression, cfa, registers, stack);
    case How::in_register:
      if (static_cast<std::uint64_t>(recovery.operand) >= kRegisterCount) return {0, Stop::no_rule};
      return Recovered::from(registers.get(static_cast<Reg>(recovery.operand)), Stop::no_register);
    case How::at_expression:
      address = evaluate(recovery.expression, cfa, registers, stack);
      if (address.failure) return address;
      break;
    case How::at_cfa: break;
  }
  if (const std::optional<std::uint64_t> word = stack.word_at(address.value)) return {*word};
  // Through an epilogue, compilers go on naming the slot that a register was popped from. That is
  // below the stack pointer and so not in the copy, but the register has the value by then.
  if (recovery.reg != Reg::ip && stack.start - address.value <= kRedZone) {
    return Recovered::from(registers.get(recovery.reg), Stop::no_register);
  }
  return {0, Stop::copy_exhausted};
}

}  // namespace

std::optional<Stop> step(const Rule& rule, const StackCopy& stack, const Frame& frame,
                         Frame& caller) {
  const Recovered cfa = find_cfa(rule, stack, frame.registers);
  if (cfa.failure) return cfa.failure;

  caller.after_call = rule.kind != Rule::Kind::signal;
  caller.registers = frame.registers;
#pragma GCC unroll 16
  for (const Reg reg : kCallerSaved) caller.registers.forget(reg);
  caller.registers.set(Reg::sp, cfa.value);
  for (const Recovery& recovery : rule.recoveries) {
    // Nearly all are pushed registers.
    if (recovery.how == How::at_cfa) {
      if (const std::optional<std::uint64_t> word = stack.word_at(cfa.value + recovery.operand)) {
        caller.registers.set(recovery.reg, *word);
        continue;
      }
    }
    const Recovered result = recover(recovery, cfa.value, stack, frame.registers);
    if (!result.failure) {
      caller.registers.set(recovery.reg, result.value);
    } else if (recovery.reg == Reg::ip || recovery.reg == Reg::sp) {
      return result.failure;
    } else {
      caller.registers.forget(recovery.reg);
    }
  }

  // A handler may run on a stack of its own, and vfork has no frame while it is in the kernel.
  const bool rises = frame.after_call ? caller.sp() > frame.sp() : caller.sp() >= frame.sp();
  if (!rises && rule.kind != Rule::Kind::signal) return Stop::bad_frame;
  return std::nullopt;
}

}  // namespace dwell
