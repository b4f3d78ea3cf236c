// The rows that a question is about, and the SQL that selects them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fleet/store/marks.h"
#include "model/state.h"

namespace dwell::fleet {

inline constexpr Nanos kEndOfTime = 8'000'000'000 * kSecond;

struct LabelMatch {
  // Reads "KEY=VALUE" or "KEY!=VALUE". Throws UsageError.
  static LabelMatch parse(std::string_view text);
  std::string text() const;

  std::string key;
  std::string value;  // A series without the label has the empty value.
  bool negated = false;
};

// Matches with one key are alternatives, unless negated; all else must hold together.
using Matches = std::vector<LabelMatch>;

struct Scope {
  // The same, for those of its stacks. There must be some.
  Scope only(std::vector<Hash> some) const {
    Scope narrower = *this;
    narrower.stacks = std::move(some);
    return narrower;
  }

  Matches matches;
  Matches also;    // These must hold too, whatever their keys,
  Matches unless;  // and these, if there are any, must not.
  // An interval counts if it starts within these, and so does an hour whose intervals are gone. A
  // long wait counts if it overlaps them.
  Nanos from = 0;
  Nanos to = kEndOfTime;
  std::optional<Hash> event;
  std::vector<State> states;  // Empty: all.
  std::vector<Hash> stacks;   // Likewise.
  Nanos min_wait = 0;         // Not 0: only waits. In sums, from the start of its bucket.
  bool idle = false;          // Whether waits for work count.
};

// What a reader of rows tells apart. The less that is, the smaller the table that serves it.
struct Grain {
  bool hosts = true;
  bool stacks = true;
};

// A relation with those columns of `sums` or `watches`, each row in the scope once, whether it is
// still an interval's or has been rolled up. Watches go by the scope's labels, time and event
// alone.
std::string rows_in(const Scope& scope, std::string_view table, std::string_view columns,
                    const Shard& shard, const ShardState& state, Grain grain = {});

// A condition on a row of `long_waits`.
std::string is_long_wait_in(const Scope& scope);

// "1, 2, 3".
std::string list_of(std::span<const Hash> hashes);

}  // namespace dwell::fleet
