// What a shard's table `marks` says of it: its schema, its place in the store, and how far it has
// been rolled up.
#pragma once

#include <cstddef>

#include "fleet/store/shard.h"

namespace dwell::fleet {

struct ShardState {
  Nanos now = 0;  // On the shard's clock, which all servers go by.
  std::int64_t first_unrolled = 0;
  std::int64_t first_whole = 0;
};

// Throws Error if the shard is another than that, or has a newer schema. One without such marks
// gets them.
ShardState read_state(Shard& shard, std::size_t index, std::size_t count);

void add_mark(Shard& shard, Mark kind, std::int64_t batch, std::int64_t attempt, Nanos now);

// A condition on a row of `receipts`.
std::string_view is_valid_receipt(const Shard& shard);

// A condition on a row of `sums` or `watches`: that it is of the one attempt that counts for its
// upload. `receipts` is a condition that the receipts of all the uploads in question meet.
std::string is_counted(const Shard& shard, const std::string& receipts);

std::int64_t new_attempt();

}  // namespace dwell::fleet
