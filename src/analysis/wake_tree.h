// What `dwell locks --tree` shows: the views wake_edges and stranded_wakes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace dwell {

struct WakeTree {
  // The search for idle CPUs is dear, so it covers only this many wakes: those with the most delay.
  static constexpr std::int64_t kMostExamined = 5000;

  struct Thread {
    std::int64_t id = 0;
    std::int64_t tid = 0;
    std::string name;
  };
  struct Edge {
    std::int64_t id = 0;
    std::optional<std::int64_t> parent;  // It may not be among those listed.
    std::optional<Thread> waker;         // Nothing if it is no target.
    Thread woken;
    Nanos ts = 0;
    std::int64_t count = 0;
    std::optional<Nanos> mean_delay;
    std::optional<Nanos> max_delay;
    std::string lock;
    std::int64_t locks = 0;
    std::int64_t stranded = 0;
  };
  struct Stranded {
    Thread thread;
    Nanos ts = 0;
    Nanos dur = 0;
    std::int64_t target_cpu = 0;
    std::int64_t idle_cpu = 0;
    Nanos idle_ns = 0;
  };

  std::vector<Edge> edges;         // The busiest, in the order of their first wakes.
  std::vector<Stranded> stranded;  // The longest beside an idle CPU first.
  std::int64_t all_edges = 0;
  std::int64_t all_wakes = 0;
};

// Narrows futex_wake_rows, and so this folder's views, to the wakes by or of the selected threads.
// `chosen` is a condition on lock_id.
void select_wakes(const Recording& recording, const Selection& selection,
                  const std::string& chosen);

// At most `most` edges. Call it after select_wakes(), and once.
WakeTree find_wake_tree(const Recording& recording, std::size_t most);

}  // namespace dwell
