// What `idle` and `io` share: periods in which something stood idle, and what threads did in them.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/profile.h"
#include "analysis/selection.h"
#include "analysis/tally.h"

namespace dwell {

// Only so many of the longest periods are looked into. The rest are counted.
inline constexpr int kMostExamined = 1000;

struct Period {
  Nanos ts = 0;
  Nanos dur = 0;
};

Nanos total_of(const std::vector<Period>& periods);

// The rows of a query that gives ts and dur.
std::vector<Period> read_periods(const Recording& recording, const std::string& query,
                                 const std::vector<Parameter>& parameters = {});

// Narrows the view time_windows to the selection, and returns its rows in order. Throws Error if
// that leaves none.
std::vector<Period> select_windows(const Recording& recording, const Selection& selection);

// Runs the query once, and makes its rows those of the view. The query may read that view.
void fix_view(const Recording& recording, const std::string& view, const std::string& query,
              const std::vector<Parameter>& parameters = {});

// Threads' time in one state and call, at one place.
struct Activity {
  std::string state;  // These two are empty if there is none.
  std::string call;
  std::vector<std::string> stack;  // The program's own functions, innermost first. May be empty.
  std::size_t threads = 0;
  std::string thread_names;
  Nanos ns = 0;
  int cpus = 0;  // Where it is what left CPUs idle: how many.
};

class ActivityTally {
 public:
  // The row's columns from `first` on are thread_id, state, syscall, path_id and ns.
  void add(const Profile& profile, const Result& rows, std::size_t row, std::size_t first);
  void add(const ActivityTally& other);
  std::vector<Activity> heaviest_first(const Profile& profile) const;

 private:
  using Key = std::tuple<std::string, std::string, std::vector<NameId>>;
  std::map<Key, Tally<ThreadId>> times_;
};

Nanos total_of(const std::vector<Activity>& activities);

// The same text for the same state, call and stack.
std::string signature_of(const Activity& activity);

}  // namespace dwell
