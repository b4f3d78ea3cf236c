// Stretches in which most CPUs stood idle, from the views idle_stretches, idle_activity and
// idle_causes.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/periods.h"

namespace dwell {

// Unset ones are as in the view idle_limits.
struct IdleLimits {
  std::optional<long> most_busy;
  std::optional<Nanos> blip;
};

// One stretch, or several that are alike. Every list has the heaviest first.
struct IdleGroup {
  std::vector<Period> stretches;
  int idle_cpus = 0;  // At the median moment. The causes share them out by time.
  std::vector<std::pair<std::string, int>> cpus_by_call;  // Without a call, the name is empty.
  std::vector<Activity> causes;
  std::vector<Activity> running;
  std::vector<Activity> runnable;  // Or throttled.
  Nanos others_ns = 0;             // The CPU time of tasks that are not recorded or not selected.
};

struct IdleCpus {
  int cpus = 0;
  int most_busy = 0;
  Nanos blip = 0;
  std::vector<Period> windows;
  std::vector<Period> stretches;    // Longest first, as are the next two.
  std::vector<IdleGroup> examined;  // The first kMostExamined stretches, each by itself.
  std::vector<IdleGroup> groups;    // The same ones, with those that are alike folded.
};

// The selection's min_wait drops shorter stretches, and its states choose among the causes.
// Throws Error.
IdleCpus find_idle_cpus(const Recording& recording, const Selection& selection,
                        const IdleLimits& limits);

}  // namespace dwell
