// The walk up one stack.
#pragma once

#include <optional>
#include <span>

#include "unwind/step.h"
#include "unwind/unwind.h"

namespace dwell {

class Walker {
 public:
  Walker(StackCopy stack, CodeMap& code, UnwindMode mode, std::span<ProcessAddress> out)
      : stack_(stack), code_(code), mode_(mode), out_(out) {}

  // Writes `frame` and its callers to `out`, from index `depth` on.
  Walk walk(Frame frame, std::size_t depth);

 private:
  // A frame's ip, as its binary knows it.
  struct Place {
    RuleTable* table = nullptr;
    FileAddress ip{};
  };

  std::optional<Place> place_of(std::uint64_t ip, bool after_call);
  bool can_return_to(std::uint64_t address);
  std::optional<Stop> step_on_trial(const Rule& rule, const Frame& frame, Frame& caller);
  std::optional<Stop> find_caller(const Rule* rule, const Frame& frame, Frame& caller);

  // These are in frame_search.cpp. `depth` counts `frame`, which has been written.
  struct Search;
  std::optional<Walk> search(const Rule& rule, const Frame& frame, std::size_t depth);
  std::optional<Walk> try_slot(const Search& search, std::uint64_t slot);
  RuleTable::Reach call_reaches(const Search& search, std::uint64_t return_address);
  enum class Finding : std::uint8_t { sound, stale, ambiguous };
  Finding examine(const Search& search, const Walk& trial);

  StackCopy stack_;
  CodeMap& code_;
  UnwindMode mode_;
  std::span<ProcessAddress> out_;
  int trials_left_ = 64;  // Bounds the searches of one stack, nested ones included.
};

}  // namespace dwell
