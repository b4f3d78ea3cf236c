// The DWARF expressions that unwind rules may hold.
#pragma once

#include <optional>
#include <string_view>

#include "unwind/step.h"

namespace dwell {

// Runs `code` on a stack that holds `initial`, if given. Damaged or endless code gives no_rule.
Recovered evaluate(std::string_view code, std::optional<std::uint64_t> initial,
                   const Registers& registers, const StackCopy& memory);

}  // namespace dwell
