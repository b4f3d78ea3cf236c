// Goes on from a frame whose rule needs a register that the recorder could not see: /proc gives no
// rbp.
#pragma once

#include "unwind/walker.h"

namespace dwell {

// `depth` counts `frame`, which has been written. Nothing if the caller is not found, or in doubt.
std::optional<Walk> search_for_caller(Walker& walker, const Rule& rule, const Frame& frame,
                                      std::size_t depth);

}  // namespace dwell
