// Rules from Go's function table. Unlike Go's .debug_frame, it survives stripping, and marks the
// functions that begin a stack or switch to another.
#pragma once

#include <optional>

#include "binary/go_table.h"
#include "unwind/rule.h"

namespace dwell {

// Nothing in a function that has left its caller's stack without a trace.
std::optional<Rule> go_rule(const GoTable& table, FileAddress address);

}  // namespace dwell
