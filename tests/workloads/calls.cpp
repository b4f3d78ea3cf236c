// Tiny functions that are never inlined: the worst case for the cost of frame pointers.
#include "workloads/workload.h"

namespace workload {

DWELL_NAMED std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
  return left * 31 + (right ^ (right >> 7));
}

DWELL_NAMED std::uint64_t hash_tree(std::uint64_t node, int depth) {
  if (depth == 0) return node;
  const std::uint64_t left = hash_tree(2 * node, depth - 1);
  return mix(left, hash_tree(2 * node + 1, depth - 1)) + 1;
}

DWELL_NAMED void small_calls(std::int64_t trees) {
  const Timed timed(__func__);
  std::uint64_t hash = 0;
  for (std::int64_t tree = 0; tree < trees; ++tree) hash = hash_tree(hash, 12);
  asm volatile("" : : "r"(hash));
}

DWELL_WORKLOAD(small_calls, "[TREES]") { small_calls(number(arguments, 0, 10'000)); }

}  // namespace workload
