#include "unwind/x86_64/machine.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "unwind/rule.h"

namespace dwell::x86_64 {

using Op = Instruction::Op;

Value Value::plus(std::int64_t more) const {
  if (more == 0) return *this;
  return kind == Kind::sum ? Value{kind, base, offset + more} : Value{};
}

Machine::Machine() {
  for (std::size_t i = 0; i < registers_.size(); ++i) {
    registers_[i] = Value::original(static_cast<Reg>(i));
  }
}

void Machine::execute(const Instruction& instruction) {
  const Value source = instruction.from ? value(*instruction.from) : Value{};
  const Reg to = instruction.to.value_or(Reg::ax);
  switch (instruction.op) {
    case Op::move:
      if (to == Reg::sp && instruction.from == Reg::sp) return move_sp(instruction.offset);
      return set(to, source.plus(instruction.offset));
    case Op::load: return set(to, load(source.plus(instruction.offset)));
    case Op::store: return store(value(to).plus(instruction.offset), source);
    case Op::push: move_sp(-8); return store(value(Reg::sp), source);
    case Op::pop: return pop(instruction.to);
    case Op::leave: set(Reg::sp, value(Reg::bp)); return pop(Reg::bp);
    case Op::call: return call();
    case Op::branch: in_epilogue_ = false; [[fallthrough]];
    default:
      for (std::size_t i = 0; i < registers_.size(); ++i) {
        if ((instruction.written >> i & 1) != 0) registers_[i] = {};
      }
  }
}

Value Machine::load(Value address) const {
  if (address.kind != Value::Kind::sum) return {};
  for (const auto& [place, content] : memory_) {
    if (place == address) return content;
  }
  return {Value::Kind::loaded, address.base, address.offset};
}

Value Machine::slot_of(Value value) const {
  for (const auto& [place, content] : memory_) {
    if (content == value) return place;
  }
  return {};
}

void Machine::set(Reg reg, Value value) {
  registers_[raw(reg)] = value;
  if (reg == Reg::sp && value.is_sum_of(Reg::sp)) least_depth_ = -value.offset;
}

void Machine::store(Value address, Value value) {
  if (!address.is_sum_of(Reg::sp) && !address.is_sum_of(Reg::bp)) return;
  std::erase_if(memory_, [&](const auto& entry) { return entry.first == address; });
  memory_.emplace_back(address, value);
}

void Machine::move_sp(std::int64_t by) {
  least_depth_ -= by;
  in_epilogue_ = by > 0;
  set(Reg::sp, value(Reg::sp).plus(by));
}

void Machine::pop(std::optional<Reg> to) {
  const Value top = load(value(Reg::sp));
  move_sp(8);
  if (to) set(*to, top);
}

void Machine::call() {
  shallowest_call_ = std::min(shallowest_call_.value_or(least_depth_), least_depth_);
  in_epilogue_ = false;
  for (const Reg reg : kCallerSaved) set(reg, {});
}

void trace(Decoder& decoder, std::uint64_t start, const Machine& machine, std::size_t budget,
           const Visitor& visit) {
  std::deque<std::pair<std::uint64_t, Machine>> paths{{start, machine}};
  std::unordered_set<std::uint64_t> seen;
  while (!paths.empty()) {
    auto [address, state] = std::move(paths.front());
    paths.pop_front();
    while (seen.insert(address).second) {
      if (seen.size() > budget) return;
      const std::optional<Instruction> instruction = decoder.at(address);
      const Verdict verdict = instruction ? visit(*instruction, state) : Verdict::dead_end;
      if (verdict == Verdict::done) return;
      if (verdict == Verdict::dead_end) break;

      const Op op = instruction->op;
      if (op == Op::ret || op == Op::trap || (op == Op::jump && !instruction->target)) break;
      state.execute(*instruction);
      address = op == Op::jump ? *instruction->target : instruction->next;
      if (op == Op::branch && instruction->target) paths.emplace_front(*instruction->target, state);
      if (op == Op::call) {
        paths.emplace_back(address, std::move(state));
        break;
      }
    }
  }
}

}  // namespace dwell::x86_64
