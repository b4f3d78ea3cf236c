#include "unwind/unwind.h"

#include "unwind/frame_search.h"
#include "unwind/walker.h"

namespace dwell {
namespace {

using Kind = Rule::Kind;

const Rule& by_frame_pointer() {
  static const Rule rule = frame_pointer_rule();
  return rule;
}

// A zero in the return address or the frame pointer does not count: a wrong step finds those too.
bool is_root(const Rule& rule, const Frame& frame) {
  return rule.kind == Kind::root || rule.kind == Kind::fiber_root ||
         (rule.kind == Kind::after_clone && frame.registers.get(Reg::ax) == 0U);
}

}  // namespace

std::optional<Walker::Place> Walker::place_of(std::uint64_t ip, bool after_call) {
  const std::optional<Code> code = code_.code_at(ProcessAddress{ip - (after_call ? 1 : 0)});
  if (!code) return std::nullopt;
  return Place{code->rules, FileAddress{ip - code->bias}};
}

bool Walker::can_return_to(std::uint64_t address) {
  const std::optional<Place> place = place_of(address, true);
  if (!place) return false;
  if (place->table == nullptr || place->table->call_before(place->ip)) return true;
  const Rule* rule = place->table->find(place->ip, true);
  return rule != nullptr && !rule->inferred;
}

// For a rule that may be wrong, the result must look like a caller.
std::optional<Stop> Walker::step_on_trial(const Rule& rule, const Frame& frame, Frame& caller) {
  if (const std::optional<Stop> stop = step(rule, stack_, frame, caller)) return stop;
  return can_return_to(caller.ip()) ? std::nullopt : std::optional(Stop::bad_frame);
}

std::optional<Stop> Walker::find_caller(const Rule* rule, const Frame& frame, Frame& caller) {
  if (rule != nullptr && !rule->inferred &&
      (mode_ != UnwindMode::fp || rule->kind == Kind::signal)) {
    return step(*rule, stack_, frame, caller);
  }
  if (mode_ == UnwindMode::dwarf) return Stop::no_rule;
  if (rule != nullptr && mode_ == UnwindMode::automatic) {
    const std::optional<Stop> stop = step_on_trial(*rule, frame, caller);
    if (stop != Stop::bad_frame) return stop;
  }
  // Code without frame pointers keeps anything in the register, most of it far from the stack.
  constexpr std::uint64_t kLargestFrame = 1 << 20;
  const std::optional<std::uint64_t> bp = frame.registers.get(Reg::bp);
  if (bp && (*bp - frame.sp() > kLargestFrame || *bp % 8 != 0)) return Stop::no_rule;
  return step_on_trial(by_frame_pointer(), frame, caller);
}

// The C library that calls main, or a thread's function, seldom has frame pointers itself.
std::optional<Walk> Walker::finish_in_start_up_code(const Frame& frame, std::size_t depth) {
  constexpr std::size_t kMostCallers = 2;
  const std::span<ProcessAddress> room = out_.first(std::min(out_.size(), depth + kMostCallers));
  const Walk rest = Walker(stack_, code_, UnwindMode::automatic, room).walk(frame, depth - 1);
  return rest.why == Stop::root ? std::optional(rest) : std::nullopt;
}

Walk Walker::walk(Frame frame, std::size_t depth, std::vector<Frame>* trail) {
  for (Frame caller;; frame = caller) {
    const std::optional<Place> place = place_of(frame.ip(), frame.after_call);
    // An ip is where the thread was even if its mapping is unknown. A return address is a claim.
    if (!place && frame.after_call) return {depth, Stop::bad_frame};
    if (depth == out_.size()) return {depth, Stop::too_deep};
    const Rule* rule = place && place->table != nullptr
                           ? place->table->find(place->ip, frame.after_call)
                           : nullptr;
    const bool in_call = frame.after_call && (rule == nullptr || !rule->is_returned_into());
    out_[depth++] = ProcessAddress{frame.ip() - (in_call ? 1 : 0)};
    if (trail != nullptr) trail->push_back(frame);

    if (!place || (rule != nullptr && rule->kind == Kind::dead_end)) return {depth, Stop::no_rule};
    if (rule != nullptr && is_root(*rule, frame)) return {depth, Stop::root};
    const std::optional<Stop> stop = find_caller(rule, frame, caller);
    if (!stop) continue;
    if (mode_ == UnwindMode::fp && frame.after_call) {
      if (const std::optional<Walk> whole = finish_in_start_up_code(frame, depth)) return *whole;
    }
    if (stop != Stop::no_register) return {depth, *stop};
    const bool by_rule = rule != nullptr && mode_ != UnwindMode::fp;
    return search_for_caller(*this, by_rule ? *rule : by_frame_pointer(), frame, depth)
        .value_or(Walk{depth, *stop});
  }
}

Walk unwind(const Registers& registers, Bytes stack, CodeMap& code, UnwindMode mode,
            std::span<ProcessAddress> out) {
  if (!registers.get(Reg::ip) || !registers.get(Reg::sp)) return {0, Stop::no_register};
  const Frame first{registers};
  return Walker({first.sp(), stack}, code, mode, out).walk(first, 0);
}

}  // namespace dwell
