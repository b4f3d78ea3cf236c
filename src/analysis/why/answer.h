// Everything that `dwell why` shows, before it is laid out.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/selection.h"
#include "analysis/why/slowest.h"
#include "analysis/why/stories.h"

namespace dwell::why {

struct Comparison {
  Intervals intervals;
  Group usual;
  // For each of the first few slow intervals, the story with its greatest excess.
  std::vector<std::optional<Story>> culprits;
};

struct Answer {
  std::string file;
  std::string target;
  bool traced = false;
  std::unordered_map<ThreadId, Tid> tids;
  std::vector<ThreadId> threads;      // Where the path starts.
  std::optional<ThreadId> busiest;    // The thread that ran most, unless it is one of those.
  std::optional<ThreadId> idle_main;  // As in Start.
  Group group;                        // In a comparison, the slowest intervals.
  std::vector<Story> stories;
  std::optional<Comparison> comparison;

  int tid(ThreadId thread) const { return raw(tids.at(thread)); }
};

Answer explain(const Recording& recording, Profile& profile, const Selection& selection);

// The selection must lack the intervals, since it merges those that overlap.
Answer explain_slowest(const Recording& recording, Profile& profile, const Selection& selection,
                       const std::optional<std::string>& intervals);

}  // namespace dwell::why
