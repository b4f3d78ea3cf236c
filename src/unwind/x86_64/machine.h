// Follows instructions without running them: each register's value is kept in terms of the
// registers at the place where the trace began.
#pragma once

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "unwind/x86_64/decoder.h"

namespace dwell::x86_64 {

struct Value {
  enum class Kind : std::uint8_t {
    unknown,
    sum,     // base + offset
    loaded,  // What memory held at base + offset.
  };
  Kind kind = Kind::unknown;
  Reg base{};
  std::int64_t offset = 0;

  static Value original(Reg reg) { return {Kind::sum, reg, 0}; }
  bool is_sum_of(Reg reg) const { return kind == Kind::sum && base == reg; }
  Value plus(std::int64_t more) const;
  bool operator==(const Value&) const = default;
};

class Machine {
 public:
  Machine();

  void execute(const Instruction& instruction);

  Value value(Reg reg) const { return registers_[raw(reg)]; }
  Value load(Value address) const;
  // The address to which `value` was stored, if it is still there.
  Value slot_of(Value value) const;

  // How far the stack pointer has gone down, leaving out steps of unknown size such as alloca's.
  std::int64_t least_depth() const { return least_depth_; }
  // The least depth at any call so far.
  std::optional<std::int64_t> shallowest_call() const { return shallowest_call_; }
  // Whether stack was given back since the last call or branch, as it is before a tail call.
  bool in_epilogue() const { return in_epilogue_; }

 private:
  void set(Reg reg, Value value);
  void store(Value address, Value value);
  void move_sp(std::int64_t by);
  void pop(std::optional<Reg> to);
  void call();

  std::array<Value, 16> registers_;
  std::vector<std::pair<Value, Value>> memory_;  // Address and content.
  std::int64_t least_depth_ = 0;
  std::optional<std::int64_t> shallowest_call_;
  bool in_epilogue_ = false;
};

enum class Verdict : std::uint8_t { go_on, dead_end, done };
using Visitor = std::function<Verdict(const Instruction&, const Machine& before)>;

// Visits each instruction that can follow `start` once, by the path with the fewest calls: a call
// may never return, and what follows it is then other code. Gives up after `budget` instructions.
void trace(Decoder& decoder, std::uint64_t start, const Machine& machine, std::size_t budget,
           const Visitor& visit);

}  // namespace dwell::x86_64
