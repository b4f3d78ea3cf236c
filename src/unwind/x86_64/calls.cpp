#include "unwind/x86_64/calls.h"

#include <algorithm>

#include "unwind/x86_64/machine.h"

namespace dwell::x86_64 {
namespace {

using Op = Instruction::Op;
using Call = RuleTable::Call;
using Reach = RuleTable::Reach;

constexpr std::size_t kFunctionBudget = 20'000;      // Instructions in one function.
constexpr std::uint64_t kMostPushedArguments = 128;  // Bytes.
constexpr std::int64_t kProbeStep = -4096;

bool is_plt_entry(Decoder& decoder, const Instruction& first) {
  const std::optional<Instruction> jump = first.op == Op::padding ? decoder.at(first.next) : first;
  return jump && jump->op == Op::jump && jump->through_slot;
}

bool moves_sp_by_unknown_amount(const Instruction& at) {
  if (at.op == Op::other) return (at.written >> raw(Reg::sp) & 1) != 0;
  if (at.to != Reg::sp || at.op == Op::store) return false;
  if (at.op != Op::move) return true;
  return at.from == Reg::sp ? at.offset == kProbeStep : at.from != Reg::bp;
}

// The most that realignment adds to the frame. Nothing if it has an alloca or a probing loop.
std::optional<std::uint64_t> frame_slack(Decoder& decoder, std::uint64_t start, std::uint64_t end) {
  std::uint64_t slack = 0;
  std::size_t seen = 0;
  for (std::uint64_t address = start; address < end;) {
    const std::optional<Instruction> at = decoder.at(address);
    if (!at || ++seen > kFunctionBudget) return std::nullopt;
    if (at->op == Op::align && at->to == Reg::sp && at->offset < 0) {
      slack += -at->offset;
    } else if (moves_sp_by_unknown_amount(*at)) {
      return std::nullopt;
    }
    address = at->next;
  }
  return slack;
}

}  // namespace

std::optional<Call> call_before(Decoder& decoder, std::uint64_t address) {
  for (const unsigned length : {5, 2, 3, 6, 7, 4}) {
    const std::optional<Instruction> call = decoder.at(address - length);
    if (!call || call->op != Op::call || call->next != address) continue;
    if (!call->target) return Call{};
    // Bytes that only look like a call lead out of the binary.
    if (const std::optional<Instruction> first = decoder.at(*call->target)) {
      return is_plt_entry(decoder, *first) ? Call{} : Call{FileAddress{*call->target}};
    }
  }
  return std::nullopt;
}

Reach leads_to(Decoder& decoder, std::uint64_t callee, const RuleTable::Function& function) {
  const auto is_inside = [&](std::uint64_t address) {
    return address - raw(function.start) < function.size;
  };
  if (is_inside(callee)) return Reach::yes;
  Reach reach = Reach::no;
  trace(decoder, callee, {}, kFunctionBudget / 4,
        [&](const Instruction& at, const Machine& machine) {
          // Not by a jump, so past a call that never returns.
          if (is_inside(at.address)) return Verdict::dead_end;
          if (at.op != Op::jump && at.op != Op::branch) return Verdict::go_on;
          if (at.target && is_inside(*at.target)) reach = Reach::yes;
          if (!at.target && machine.least_depth() == 0) reach = Reach::maybe;
          return reach == Reach::yes ? Verdict::done : Verdict::go_on;
        });
  return reach;
}

RuleTable::Function measure(Decoder& decoder, std::uint64_t start, std::uint64_t end,
                            std::uint64_t ip, bool after_call) {
  std::optional<std::int64_t> at_ip, at_switch;
  trace(decoder, start, {}, kFunctionBudget, [&](const Instruction& at, const Machine& machine) {
    if (at.address < start || (end != 0 && at.address >= end)) return Verdict::dead_end;
    // The cases of a switch cannot be followed, but have at least the frame that it has.
    if (at.op == Op::jump && !at.target && !machine.in_epilogue()) {
      at_switch = std::min(at_switch.value_or(machine.least_depth()), machine.least_depth());
    }
    if (after_call ? at.op != Op::call || at.next != ip : at.address != ip) return Verdict::go_on;
    at_ip = machine.least_depth();
    return Verdict::done;
  });
  const std::int64_t least = std::max<std::int64_t>(at_ip.value_or(at_switch.value_or(0)), 0);
  std::optional<std::uint64_t> slack;
  if (end != 0 && (at_ip || at_switch)) slack = frame_slack(decoder, start, end);
  if (slack && !at_ip) *slack += kMostPushedArguments;
  return {.start = FileAddress{start},
          .size = (end != 0 ? end : ip + 1) - start,
          .least_frame = static_cast<std::uint64_t>(least),
          .slack = slack};
}

}  // namespace dwell::x86_64
