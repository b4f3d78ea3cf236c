// The walk up one stack.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "unwind/step.h"
#include "unwind/unwind.h"

namespace dwell {

class Walker {
 public:
  // A frame's ip, as its binary knows it.
  struct Place {
    RuleTable* table = nullptr;  // Null in generated code.
    FileAddress ip{};
  };

  Walker(StackCopy stack, CodeMap& code, UnwindMode mode, std::span<ProcessAddress> out)
      : stack_(stack), code_(code), mode_(mode), out_(out) {}

  // Writes `frame` and its callers to `out`, from index `depth` on, and adds them to `trail`.
  Walk walk(Frame frame, std::size_t depth, std::vector<Frame>* trail = nullptr);

  const StackCopy& stack() const { return stack_; }
  std::optional<Place> place_of(std::uint64_t ip, bool after_call);
  bool can_return_to(std::uint64_t address);
  // False once the searches of this stack, nested ones included, have tried too many walks.
  bool may_try() { return trials_left_-- > 0; }

 private:
  std::optional<Stop> step_on_trial(const Rule& rule, const Frame& frame, Frame& caller);
  std::optional<Walk> finish_in_start_up_code(const Frame& frame, std::size_t depth);
  std::optional<Stop> find_caller(const Rule* rule, const Frame& frame, Frame& caller);

  StackCopy stack_;
  CodeMap& code_;
  UnwindMode mode_;
  std::span<ProcessAddress> out_;
  int trials_left_ = 64;
};

}  // namespace dwell
