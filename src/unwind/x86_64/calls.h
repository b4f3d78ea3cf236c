// What the instructions say about calls and frames, for judging a word that may be a return
// address.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "unwind/rule_table.h"
#include "unwind/x86_64/decoder.h"

namespace dwell::x86_64 {

// The call that ends at `address`, if there is one.
std::optional<RuleTable::Call> call_before(Decoder& decoder, std::uint64_t address);

// A function's instructions, from `start` to `end`, at a glance.
struct Outline {
  std::vector<std::uint64_t> jumps_out;  // Tail calls, and parts that the compiler moved away.
  bool jumps_anywhere = false;           // It has an indirect jump.
  bool fixed_frame = true;               // No alloca, no realignment and no probing loop.
};
Outline outline(Decoder& decoder, std::uint64_t start, std::uint64_t end);

// For the function from `start` to `end`.
RuleTable::FrameSize frame_size(Decoder& decoder, std::uint64_t start, std::uint64_t end,
                                std::uint64_t ip);

}  // namespace dwell::x86_64
