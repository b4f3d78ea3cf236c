#include "unwind/expression.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace dwell {
namespace {

constexpr int kMostOperations = 256;

std::optional<std::uint64_t> combine(std::uint8_t code, std::uint64_t a, std::uint64_t b) {
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  switch (code) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_div:
      if (b == 0) return std::nullopt;
      return signed_b == -1 ? -a : signed_a / signed_b;
    case DW_OP_mod: return b == 0 ? std::nullopt : std::optional(a % b);
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_shra: return signed_a >> std::min<std::uint64_t>(b, 63);
    case DW_OP_eq: return a == b;
    case DW_OP_ne: return a != b;
    case DW_OP_lt: return signed_a < signed_b;
    case DW_OP_le: return signed_a <= signed_b;
    case DW_OP_gt: return signed_a > signed_b;
    case DW_OP_ge: return signed_a >= signed_b;
    default: return std::nullopt;
  }
}

class Evaluator {
 public:
  Evaluator(Bytes code, const Registers& registers, const StackCopy& memory)
      : code_(code), in_(code), registers_(registers), memory_(memory) {}

  Recovered run(std::optional<std::uint64_t> initial) {
    if (initial) push(*initial);
    for (int done = 0; in_.remaining() > 0 && !failure_; ++done) {
      if (done == kMostOperations) return {0, Stop::no_rule};
      operate(in_.read<std::uint8_t>());
    }
    const std::uint64_t value = pop();
    if (!in_.ok()) fail(Stop::no_rule);
    return {value, failure_};
  }

 private:
  void operate(std::uint8_t code) {
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return push(code - DW_OP_lit0);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) return push_register(code - DW_OP_breg0);
    switch (code) {
      case DW_OP_nop: return;
      case DW_OP_bregx: return push_register(in_.uleb128());
      case DW_OP_const1u: return push(in_.read<std::uint8_t>());
      case DW_OP_const1s: return push(std::int64_t{in_.read<std::int8_t>()});
      case DW_OP_const2u: return push(in_.read<std::uint16_t>());
      case DW_OP_const2s: return push(in_.read<std::int16_t>());
      case DW_OP_const4u: return push(in_.read<std::uint32_t>());
      case DW_OP_const4s: return push(in_.read<std::int32_t>());
      case DW_OP_const8u:
      case DW_OP_const8s: return push(in_.read<std::uint64_t>());
      case DW_OP_constu: return push(in_.uleb128());
      case DW_OP_consts: return push(in_.sleb128());
      case DW_OP_dup: return push(from_top(0));
      case DW_OP_over: return push(from_top(1));
      case DW_OP_pick: return push(from_top(in_.read<std::uint8_t>()));
      case DW_OP_drop: pop(); return;
      case DW_OP_swap: return sink_top(2);
      case DW_OP_rot: return sink_top(3);
      case DW_OP_deref: return load(8);
      case DW_OP_deref_size: return load(in_.read<std::uint8_t>());
      case DW_OP_plus_uconst: return push(pop() + in_.uleb128());
      case DW_OP_neg: return push(-pop());
      case DW_OP_not: return push(~pop());
      case DW_OP_abs: return push(std::min(from_top(0), -from_top(0)), 1);
      case DW_OP_skip: return jump(true);
      case DW_OP_bra: return jump(pop() != 0);
      default:
        const std::optional<std::uint64_t> result = combine(code, from_top(1), from_top(0));
        return result ? push(*result, 2) : fail(Stop::no_rule);
    }
  }

  void fail(Stop why) { failure_ = failure_.value_or(why); }

  std::uint64_t from_top(std::size_t index) {
    if (index < size_) return values_[size_ - 1 - index];
    fail(Stop::no_rule);
    return 0;
  }

  std::uint64_t pop() {
    const std::uint64_t value = from_top(0);
    if (size_ > 0) --size_;
    return value;
  }

  void push(std::uint64_t value, std::size_t in_place_of = 0) {
    size_ -= std::min(size_, in_place_of);
    if (size_ == values_.size()) return fail(Stop::no_rule);
    values_[size_++] = value;
  }

  // Moves the top value below the others of the top `count`.
  void sink_top(std::size_t count) {
    if (size_ < count) return fail(Stop::no_rule);
    std::uint64_t* const end = values_.data() + size_;
    std::rotate(end - count, end - 1, end);
  }

  void push_register(std::uint64_t number) {
    if (number >= kRegisterCount) return fail(Stop::no_rule);
    const std::optional<std::uint64_t> value = registers_.get(static_cast<Reg>(number));
    return value ? push(*value + in_.sleb128()) : fail(Stop::no_register);
  }

  void load(unsigned size) {
    const std::optional<std::uint64_t> word = memory_.word_at(pop());
    if (size == 0 || size > 8) return fail(Stop::no_rule);
    return word ? push(*word & (~std::uint64_t{0} >> (64 - 8 * size))) : fail(Stop::copy_exhausted);
  }

  void jump(bool taken) {
    const auto distance = in_.read<std::int16_t>();
    if (!taken || !in_.ok()) return;
    const std::uint64_t target = in_.position() + distance;
    in_ = ByteCursor(code_);
    in_.take(target);
  }

  Bytes code_;
  ByteCursor in_;
  const Registers& registers_;
  const StackCopy& memory_;
  std::array<std::uint64_t, 16> values_{};
  std::size_t size_ = 0;
  std::optional<Stop> failure_;
};

}  // namespace

Recovered evaluate(std::string_view code, std::optional<std::uint64_t> initial,
                   const Registers& registers, const StackCopy& memory) {
  return Evaluator(std::as_bytes(std::span(code)), registers, memory).run(initial);
}

}  // namespace dwell
