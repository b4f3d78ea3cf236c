#include "unwind/x86_64/calls.h"

#include <algorithm>

#include "unwind/x86_64/machine.h"

namespace dwell::x86_64 {
namespace {

using Op = Instruction::Op;
using Call = RuleTable::Call;

constexpr std::size_t kBudget = 20'000;  // Instructions in one function.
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

Outline outline(Decoder& decoder, std::uint64_t start, std::uint64_t end) {
  Outline result;
  std::size_t seen = 0;
  for (std::uint64_t address = start; address < end;) {
    const std::optional<Instruction> at = decoder.at(address);
    if (!at || ++seen > kBudget) return {.jumps_anywhere = true, .fixed_frame = false};
    if (moves_sp_by_unknown_amount(*at)) result.fixed_frame = false;
    if (at->op == Op::jump || at->op == Op::branch) {
      if (!at->target) {
        result.jumps_anywhere = true;
      } else if (*at->target < start || *at->target >= end) {
        result.jumps_out.push_back(*at->target);
      }
    }
    address = at->next;
  }
  return result;
}

RuleTable::FrameSize frame_size(Decoder& decoder, std::uint64_t start, std::uint64_t end,
                                std::uint64_t ip) {
  std::optional<std::int64_t> at_ip, at_switch;
  trace(decoder, start, {}, kBudget, [&](const Instruction& at, const Machine& machine) {
    if (at.address < start || at.address >= end) return Verdict::dead_end;
    // The cases of a switch cannot be followed, but have at least the frame that it has.
    if (at.op == Op::jump && !at.target && !machine.in_epilogue()) {
      at_switch = std::min(at_switch.value_or(machine.least_depth()), machine.least_depth());
    }
    if (at.address != ip && (at.op != Op::call || at.next != ip)) return Verdict::go_on;
    at_ip = machine.least_depth();
    return Verdict::done;
  });
  const std::int64_t least = at_ip.value_or(at_switch.value_or(0));
  return {.least = static_cast<std::uint64_t>(std::max<std::int64_t>(least, 0)),
          .exact = at_ip && outline(decoder, start, end).fixed_frame};
}

}  // namespace dwell::x86_64
