#include "analysis/why/answer.h"

#include <set>

#include "analysis/needs.h"
#include "analysis/why/critical_path.h"
#include "analysis/why/start.h"

namespace dwell::why {
namespace {

Answer blank_answer(const Recording& recording, std::span<const Window> windows) {
  Answer answer{.file = recording.path(),
                .target = recording.meta("target").value_or(""),
                .traced = is_trace(recording)};
  std::set<ThreadId> starts;
  for (const Window& window : windows) starts.insert(window.thread);
  answer.threads.assign(starts.begin(), starts.end());
  const Result rows = recording.query(R"(
      SELECT thread_id, tid, ns IS NOT NULL FROM all_threads
      LEFT JOIN (SELECT thread_id, ns FROM all_thread_time WHERE state = 'running') USING (thread_id)
      ORDER BY ns DESC NULLS LAST, thread_id)");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const auto id = static_cast<ThreadId>(rows.integer(row, 0));
    answer.tids[id] = static_cast<Tid>(rows.integer(row, 1));
    if (row == 0 && rows.boolean(row, 2) && !starts.contains(id)) answer.busiest = id;
  }
  return answer;
}

}  // namespace

Answer explain(const Recording& recording, Profile& profile, const Selection& selection) {
  const auto [windows, idle_main] = find_start(recording, selection);
  Answer answer = blank_answer(recording, windows);
  answer.idle_main = idle_main;
  answer.group.path =
      find_critical_path(Timelines(recording, profile, windows), windows, selection);
  answer.stories = tell(profile, answer.group);
  return answer;
}

Answer explain_slowest(const Recording& recording, Profile& profile, const Selection& selection,
                       const std::optional<std::string>& intervals) {
  constexpr std::size_t kMostCulprits = 5;
  Comparison comparison{.intervals = find_intervals(recording, selection, intervals)};
  const std::vector<Window>& slowest = comparison.intervals.slowest;
  std::vector<Window> both = comparison.intervals.usual;
  both.insert(both.end(), slowest.begin(), slowest.end());
  const Timelines timelines(recording, profile, both);
  const auto group_of = [&](std::span<const Window> windows) {
    return Group{find_critical_path(timelines, windows, selection), windows.size()};
  };

  Answer answer = blank_answer(recording, slowest);
  answer.group = group_of(slowest);
  comparison.usual = group_of(comparison.intervals.usual);
  answer.stories = tell(profile, answer.group, comparison.usual);
  for (std::size_t i = 0; i < std::min(slowest.size(), kMostCulprits); ++i) {
    const std::vector<Story> stories = tell(profile, group_of({&slowest[i], 1}), comparison.usual);
    std::optional<Story>& culprit = comparison.culprits.emplace_back();
    if (!stories.empty() && stories[0].amount.excess() > 0) culprit = stories[0];
  }
  answer.comparison = std::move(comparison);
  return answer;
}

}  // namespace dwell::why
