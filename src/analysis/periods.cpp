#include "analysis/periods.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/places.h"
#include "base/error.h"

namespace dwell {
namespace {

std::vector<NameId> own_stack(const Profile& profile, Profile::Stack stack, bool with_callers) {
  std::vector<NameId> names{own_function(profile, stack)};
  bool passed = false;
  for (std::size_t i = stack.size(); with_callers && i-- > 0;) {
    const Profile::Frame& frame = profile.frame(stack[i]);
    passed = passed || frame.name == names.front();
    if (passed && frame.kind == FrameKind::own && frame.name != names.back()) {
      names.push_back(frame.name);
    }
  }
  return names;
}

// Each thread has its own, and those of different threads can overlap.
constexpr const char* kMergedIntervals = R"(
    SELECT min(start) AS ts, max(start + length) - ts AS dur
    FROM (SELECT *, count(*) FILTER (start > reached) OVER (ORDER BY start) AS run
          FROM (SELECT start, length, max(start + length) OVER (
                         ORDER BY start ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached
                FROM selected_windows SEMI JOIN threads USING (thread_id)))
    GROUP BY run)";

}  // namespace

Nanos total_of(const std::vector<Period>& periods) {
  Nanos total = 0;
  for (const Period& period : periods) total += period.dur;
  return total;
}

Nanos total_of(const std::vector<Activity>& activities) {
  Nanos total = 0;
  for (const Activity& activity : activities) total += activity.ns;
  return total;
}

std::vector<Period> read_periods(const Recording& recording, const std::string& query,
                                 const std::vector<Parameter>& parameters) {
  const Result rows = recording.query(query, parameters);
  std::vector<Period> periods;
  periods.reserve(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    periods.push_back({rows.integer(row, 0), rows.integer(row, 1)});
  }
  return periods;
}

void fix_view(const Recording& recording, const std::string& view, const std::string& query,
              const std::vector<Parameter>& parameters) {
  recording.query(fmt::format("CREATE OR REPLACE TABLE {}_rows AS {}", view, query), parameters);
  recording.query(fmt::format("CREATE OR REPLACE VIEW {0} AS FROM {0}_rows", view));
}

std::vector<Period> select_windows(const Recording& recording, const Selection& selection) {
  const Nanos whole = total_of(read_periods(recording, "FROM time_windows"));
  fix_view(recording, "time_windows",
           fmt::format("SELECT start AS ts, length AS dur FROM ("
                       "SELECT greatest(ts, {}) AS start, least(ts + dur, {}) - start AS length "
                       "FROM ({})) WHERE length > 0",
                       std::max<Nanos>(selection.from.value_or(0), 0),
                       std::min(selection.to.value_or(whole), whole),
                       selection.intervals ? kMergedIntervals : "FROM time_windows"));
  std::vector<Period> windows = read_periods(recording, "FROM time_windows ORDER BY ts");
  // rows_during() takes memory for every 4 ms of them: 1.7 GB for a day.
  constexpr Nanos kLongest = 24 * 3600 * kSecond;
  const Nanos extent = windows.empty() ? 0 : windows.back().ts + windows.back().dur - windows[0].ts;
  if (extent > kLongest) {
    throw Error(fmt::format("cannot look at {} of {} at once: the most is a day",
                            format_duration(extent), recording.path()),
                "--from and --to, to choose a part");
  }
  if (windows.empty()) {
    throw Error("the filters select none of the time in " + recording.path(),
                "a time within the recording, which lasts " + format_duration(whole));
  }
  return windows;
}

void ActivityTally::add(const Profile& profile, const Result& rows, std::size_t row,
                        std::size_t first) {
  const std::string_view state = rows.text(row, first + 1);
  std::vector<NameId> stack;
  if (!rows.is_null(row, first + 3)) {
    // A wait is told by its callers. Code that runs has too many of them to be one thing.
    const State known = state_named(state).value_or(State::unknown);
    stack = own_stack(profile, profile.stack(rows.integer(row, first + 3)),
                      known != State::running && !wants_cpu(known));
  }
  Tally<ThreadId>& threads = times_[Key(state, rows.text(row, first + 2), std::move(stack))];
  threads[static_cast<ThreadId>(rows.integer(row, first))] += rows.integer(row, first + 4);
}

void ActivityTally::add(const ActivityTally& other) {
  for (const auto& [key, threads] : other.times_) {
    for (const auto& [thread, ns] : threads) times_[key][thread] += ns;
  }
}

std::vector<Activity> ActivityTally::heaviest_first(const Profile& profile) const {
  std::vector<Activity> activities;
  for (const auto& [key, times] : times_) {
    Activity& activity = activities.emplace_back(Activity{std::get<0>(key), std::get<1>(key)});
    for (const NameId name : std::get<2>(key)) activity.stack.push_back(profile.text(name));
    std::vector<ThreadId> threads;
    for (const auto& [thread, ns] : dwell::heaviest_first(times)) {
      if (thread != ThreadId{}) threads.push_back(thread);
      activity.ns += ns;
    }
    activity.threads = threads.size();
    activity.thread_names = thread_names(profile, threads);
  }
  std::stable_sort(activities.begin(), activities.end(),
                   [](const Activity& a, const Activity& b) { return a.ns > b.ns; });
  return activities;
}

std::string signature_of(const Activity& activity) {
  std::string text = activity.state + ";" + activity.call;
  for (const std::string& function : activity.stack) text.append(";").append(function);
  return text + "\n";
}

}  // namespace dwell
