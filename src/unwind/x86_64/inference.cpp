#include "unwind/x86_64/inference.h"

#include <dwarf.h>

#include <algorithm>

#include "unwind/x86_64/machine.h"

namespace dwell::x86_64 {
namespace {

using Op = Instruction::Op;
using How = Recovery::How;

constexpr std::size_t kTraceBudget = 4000;        // Instructions in one trace.
constexpr std::uint64_t kLongestFunction = 8192;  // How far back a prologue is looked for.

struct Exit {
  std::optional<Rule> rule;
  // The path had a call with nothing on the stack but the return address. Compilers rarely do that,
  // so more likely the call never returns, and the path ran on into the next function.
  bool doubtful = false;
};

Recovery at_frame_pointer(Reg reg) {
  static constexpr std::array<char, 2> kCode{DW_OP_breg6, 0};
  return {reg, How::at_expression, 0, {kCode.data(), kCode.size()}};
}

Recovery recovery_from(Reg reg, Value value, const Rule& rule) {
  if (value.kind == Value::Kind::loaded && value.base == rule.cfa_base) {
    return {reg, How::at_cfa, value.offset - rule.cfa_offset};
  }
  // V8's bytecode handlers end with `mov (%rbp),%rbp`, and then add to the stack pointer.
  if (value == Value{Value::Kind::loaded, Reg::bp, 0}) return at_frame_pointer(reg);
  if (value == Value::original(value.base)) return {reg, How::in_register, raw(value.base)};
  return {reg, How::lost};
}

// At a return, the machine holds the caller's registers in terms of ours, which is a rule.
std::optional<Rule> rule_at_return(const Machine& machine, Value return_slot) {
  if (return_slot.kind != Value::Kind::sum) return std::nullopt;
  Rule rule{.inferred = true, .cfa_base = return_slot.base, .cfa_offset = return_slot.offset + 8};
  rule.recoveries.push_back(recovery_from(Reg::ip, machine.load(return_slot), rule));
  if (rule.recoveries.back().how == How::lost) return std::nullopt;
  for (const Reg reg : kCalleeSaved) {
    if (machine.value(reg) == Value::original(reg)) continue;
    rule.recoveries.push_back(recovery_from(reg, machine.value(reg), rule));
  }
  return rule;
}

// GCC ends a function that both realigns its stack and grows it with `lea -8(%r10),%rsp`, having
// kept the CFA in a slot below the frame pointer.
std::optional<Rule> rule_if_realigned(const Instruction& at, const Machine& machine) {
  if (at.op != Op::move || at.to != Reg::sp || at.offset != -8) return std::nullopt;
  const Value cfa = machine.value(*at.from);
  if (cfa.kind != Value::Kind::loaded || cfa.base != Reg::bp || cfa.offset < -64 ||
      cfa.offset > 0) {
    return std::nullopt;
  }
  Rule rule = frame_pointer_rule();
  rule.inferred = true;
  rule.cfa_expression = {DW_OP_breg6, static_cast<char>(cfa.offset & 0x7f), DW_OP_deref};
  for (Recovery& recovery : rule.recoveries) {
    if (recovery.reg == Reg::bp) recovery = at_frame_pointer(Reg::bp);
  }
  return rule;
}

Exit find_exit(Decoder& decoder, std::uint64_t ip, bool after_call) {
  Machine start;
  if (after_call) start.execute({.op = Op::call});
  Exit exit;
  trace(decoder, ip, start, kTraceBudget, [&](const Instruction& at, const Machine& machine) {
    if (std::optional<Rule> realigned = rule_if_realigned(at, machine)) {
      // After a call that never returns, this could be the next function's.
      const bool same_frame = machine.slot_of(Value::original(Reg::bp)) == Value{};
      if (same_frame) exit = {std::move(realigned)};
      return same_frame ? Verdict::done : Verdict::dead_end;
    }
    // Any other indirect jump may be a switch, within the function.
    const bool tail_call =
        at.op == Op::jump && !at.target && (at.through_slot || machine.in_epilogue());
    if (at.op != Op::ret && !tail_call) return Verdict::go_on;

    // A PLT's first entry jumps to the loader with two words pushed above the return address.
    const bool binds = at.through_slot && decoder.matches(at.address - 6, "ff 35");
    const Value slot = machine.value(Reg::sp).plus(binds ? 16 : 0);
    const std::optional<std::int64_t> call_depth = machine.shallowest_call();
    const bool doubtful = slot.base == Reg::sp && call_depth && *call_depth <= -slot.offset;
    std::optional<Rule> rule = rule_at_return(machine, slot);
    if (!rule || (doubtful && exit.rule)) return Verdict::dead_end;
    exit = {std::move(rule), doubtful};
    return doubtful ? Verdict::dead_end : Verdict::done;
  });
  return exit;
}

// The machine has run from a function's start, so it holds our registers in terms of the caller's.
std::optional<Rule> rule_after_prologue(const Machine& machine) {
  const Value sp = machine.value(Reg::sp);
  const Value bp = machine.value(Reg::bp);
  const bool has_frame_pointer =
      bp.is_sum_of(Reg::sp) && machine.load(bp) == Value::original(Reg::bp);
  if (!has_frame_pointer && !sp.is_sum_of(Reg::sp)) return std::nullopt;

  Rule rule =
      has_frame_pointer ? plain_rule(Reg::bp, 8 - bp.offset) : plain_rule(Reg::sp, 8 - sp.offset);
  rule.inferred = true;
  for (const Reg reg : kCalleeSaved) {
    const Value slot = machine.slot_of(Value::original(reg));
    if (slot.is_sum_of(Reg::sp)) {
      rule.recoveries.push_back({reg, How::at_cfa, slot.offset - 8});
    } else if (machine.value(reg) != Value::original(reg)) {
      rule.recoveries.push_back({reg, How::lost});
    }
  }
  return rule;
}

// The ABI has the stack aligned to 16 bytes at every call, so the depth there is 8 more than a
// multiple of 16 when counted from a function's start, and not when counted from within its body.
std::optional<Rule> rule_if_started_at(Decoder& decoder, std::uint64_t start, std::uint64_t ip,
                                       bool after_call) {
  std::optional<Rule> rule;
  trace(decoder, start, {}, kTraceBudget, [&](const Instruction& at, const Machine& machine) {
    const std::int64_t depth = machine.least_depth();
    if (depth < 0 || at.address < start || at.address > ip + kLongestFunction) {
      return Verdict::dead_end;
    }
    const bool misaligned = machine.value(Reg::sp).is_sum_of(Reg::sp) && depth % 16 != 8;
    if (at.op == Op::call && (depth == 0 || misaligned)) return Verdict::done;
    if (after_call ? at.op != Op::call || at.next != ip : at.address != ip) return Verdict::go_on;
    if (depth > 0) rule = rule_after_prologue(machine);
    return Verdict::done;
  });
  return rule;
}

// Where a function might begin: after an instruction that need not go on, and any padding. The
// sweep may start within an instruction, but x86 code falls into step after a few.
std::vector<std::uint64_t> possible_starts(Decoder& decoder, std::uint64_t ip) {
  std::vector<std::uint64_t> starts;
  bool after_end = true;
  for (std::uint64_t address = ip - std::min(ip, kLongestFunction); address < ip;) {
    // Zeros fill the gap between two sections.
    const bool is_gap = after_end && decoder.matches(address, "00");
    const std::optional<Instruction> at = is_gap ? std::nullopt : decoder.at(address);
    const Op op = at ? at->op : Op::trap;
    if (op != Op::padding) {
      if (after_end && op != Op::trap) starts.push_back(address);
      after_end = op == Op::ret || op == Op::jump || op == Op::call || op == Op::trap;
    }
    address = at ? at->next : address + 1;
  }
  return starts;
}

struct Prologue {
  std::uint64_t start = 0;
  Rule rule;
};

std::optional<Prologue> find_prologue(Decoder& decoder, std::uint64_t ip, bool after_call) {
  constexpr std::size_t kMostStarts = 128;
  std::vector<std::uint64_t> starts = possible_starts(decoder, ip);
  std::reverse(starts.begin(), starts.end());
  starts.resize(std::min(starts.size(), kMostStarts));
  for (const std::uint64_t start : starts) {
    if (auto rule = rule_if_started_at(decoder, start, ip, after_call)) return {{start, *rule}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rule> infer(Decoder& decoder, std::uint64_t ip, bool after_call) {
  const Exit exit = find_exit(decoder, ip, after_call);
  if (exit.rule && !exit.doubtful) return exit.rule;
  if (const auto prologue = find_prologue(decoder, ip, after_call)) return prologue->rule;
  if (exit.rule || after_call) return exit.rule;
  // With no prologue behind it, the function has most likely made no frame.
  Rule frameless = plain_rule(Reg::sp, 8);
  frameless.inferred = true;
  return frameless;
}

std::optional<std::uint64_t> find_start(Decoder& decoder, std::uint64_t ip, bool after_call) {
  const std::optional<Prologue> prologue = find_prologue(decoder, ip, after_call);
  return prologue ? std::optional(prologue->start) : std::nullopt;
}

}  // namespace dwell::x86_64
