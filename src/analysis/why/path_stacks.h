// A critical path as stacks, for the flame graph and the folded form.
#pragma once

#include <vector>

#include "analysis/why/chain.h"

namespace dwell::why {

// Makes each chain one row of the profile: the waiter's frames, "[waits for NAME]", that thread's
// frames, and so on to the cause. The rows point into the result.
[[nodiscard]] std::vector<std::vector<FrameId>> put_into(Profile& profile,
                                                         const CriticalPath& path);

}  // namespace dwell::why
