// The filters that the reading commands share. They are applied once, to the tables' names, so
// that every analysis and every query of the user's sees the same rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/state.h"
#include "store/recording.h"

namespace dwell {

// What --no-kernel leaves of a stack that has only kernel frames.
inline constexpr std::string_view kOnlyKernel = "[kernel]";

// A row must pass every filter that is set.
struct Selection {
  std::vector<int> pids;
  std::vector<int> tids;
  std::optional<std::string> thread;  // A regular expression that occurs in the name.
  std::vector<State> states;
  std::optional<Nanos> from;
  std::optional<Nanos> to;
  std::optional<std::string> intervals;  // A query that gives thread_id, ts and dur.
  std::optional<Nanos> min_wait;
  bool no_kernel = false;
  // Of an imported profile, which can have several. Unset: wall time, or else the file's main
  // event.
  std::optional<std::string> event;

  // If so, thread_time is summed from samples rather than exact.
  bool clips_time() const { return from || to || intervals; }
};

// Defines the views of this folder's SQL files. From then on threads, thread_time, samples, waits,
// stacks, paths and frames hold what is selected, and all_threads, all_samples and so on hold
// everything. Throws Error if no thread is selected. Call it once for a Recording.
void apply_selection(const Recording& recording, const Selection& selection);

// This folder's SQL files, comments included, in the order in which they are run.
std::string_view analysis_sql();

}  // namespace dwell
