#include "analysis/report.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "model/frame_names.h"

namespace dwell {
namespace {

constexpr std::size_t kMostReportedPlaces = 6;
// A threshold relative to the parent prunes next to nothing from a large program's tree.
constexpr std::size_t kMostFractalNodes = 5000;

Nanos share_of(Nanos whole, double percent) {
  return std::llround(static_cast<double>(whole) * percent / 100);
}

// A place that fills half the recording stays, or one hung thread would vanish among hundreds.
void drop_light_places(std::vector<Place>& places, Nanos least, Nanos duration) {
  if (duration > 0) least = std::min(least, duration / 2);
  std::erase_if(places, [&](const Place& place) { return place.ns < least; });
}

}  // namespace

Report make_report(const Recording& recording, const Profile& profile, ReportOptions options) {
  Report report{.overview = read_overview(recording)};
  std::unordered_set<ThreadId> idle_threads;
  std::unordered_set<NameId> programs;
  Nanos running = 0;
  for (const Profile::Row& row : profile.rows()) {
    if (row.idle) idle_threads.insert(row.thread);
    if (row.state == State::running) running += row.ns;
    programs.insert(profile.thread(row.thread).program);
    const NameId root = profile.frame(row.stack.front()).name;
    if (profile.text(root) == frame_names::kTruncated) report.truncated += row.ns;
  }
  report.idle_threads = idle_threads.size();

  // Idle threads must not raise the bar for the others.
  const Nanos least = share_of(profile.total() - profile.idle(), options.threshold);
  const bool wall = profile.event().is_wall();
  const Nanos duration = wall ? report.overview.number("duration_ns") : 0;
  // Without states there is one list, which has the room of both.
  const std::size_t most = profile.has_states() ? kMostReportedPlaces : 2 * kMostReportedPlaces;
  report.places = find_places(profile, std::min(most, options.limit));
  drop_light_places(report.places.running, share_of(running, options.threshold), duration);
  drop_light_places(report.places.waiting, least, duration);
  for (Place& place : report.places.waiting) {
    if (wall) place.waits = find_wait_facts(recording, profile, place);
  }

  TreeOptions tree{
      .root = programs.size() > 1 ? TreeOptions::Root::program : TreeOptions::Root::stack,
      .idle = Idle::fold,
      .from_callees = options.from_callees,
      .merge_recursion = true,
      .least = least,
      .most_branches = options.limit,
  };
  report.functions = list_functions(profile, tree);
  if (options.shape == ReportOptions::Shape::flat) {
    tree.most_branches = TreeOptions::kUnlimited;
  } else if (options.shape == ReportOptions::Shape::fractal && options.threshold > 0) {
    tree.least = 0;
    tree.least_of_parent = options.threshold / 100;
    tree.most_nodes = kMostFractalNodes;
  }
  report.tree = build_call_tree(profile, tree);
  report.tree_is_capped = report.tree.size() == tree.most_nodes;
  if (options.shape == ReportOptions::Shape::flat) {
    report.stacks = list_stacks(report.tree, least, options.limit);
  }
  report.options = std::move(options);
  return report;
}

}  // namespace dwell
