#include "fleet/store/shard.h"

#include <cmath>

namespace dwell::fleet {

// ClickHouse's sums wrap. The inexact one tells how often.
Weight AnswerRow::weight() {
  const std::int64_t low = integer();
  const double turns = std::round((real() - static_cast<double>(low)) / 0x1p64);
  return low + static_cast<Weight>(turns) * (Weight{1} << 64);
}

}  // namespace dwell::fleet
