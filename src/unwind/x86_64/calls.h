// What the instructions say about calls and frames, for judging a word that may be a return
// address.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/rule_table.h"
#include "unwind/x86_64/decoder.h"

namespace dwell::x86_64 {

// The call that ends at `address`, if there is one.
std::optional<RuleTable::Call> call_before(Decoder& decoder, std::uint64_t address);

// Whether the code at `callee` jumps on into `function`.
RuleTable::Reach leads_to(Decoder& decoder, std::uint64_t callee,
                          const RuleTable::Function& function);

// Reads the frame of the function from `start` to `end` as it is at `ip`, which is `after_call`
// or not. A function whose end is not known gives an `end` of 0.
RuleTable::Function measure(Decoder& decoder, std::uint64_t start, std::uint64_t end,
                            std::uint64_t ip, bool after_call);

}  // namespace dwell::x86_64
