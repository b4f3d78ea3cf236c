// How many waits or calls there were, and how long they took.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "store/result.h"

namespace dwell {

struct Spread {
  static constexpr std::string_view kColumns = "ns, count, median_ns, p99_ns, max_ns, estimated";

  // From kColumns, which end the row.
  static Spread of(const Result& rows, std::size_t row) {
    const std::size_t first = rows.columns() - 6;
    return {rows.integer(row, first),     rows.real(row, first + 1),
            rows.integer(row, first + 2), rows.integer(row, first + 3),
            rows.integer(row, first + 4), rows.boolean(row, first + 5)};
  }

  Nanos ns = 0;
  double count = 0;
  Nanos median = 0;
  Nanos p99 = 0;
  Nanos max = 0;
  bool estimated = false;  // Some stand for others that were not sampled.
};

inline std::optional<std::int64_t> integer_if_any(const Result& rows, std::size_t row,
                                                  std::size_t column) {
  if (rows.is_null(row, column)) return std::nullopt;
  return rows.integer(row, column);
}

}  // namespace dwell
