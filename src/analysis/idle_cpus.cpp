#include "analysis/idle_cpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/needs.h"
#include "base/error.h"

namespace dwell {
namespace {

struct Sums {
  std::vector<Period> stretches;
  Tally<int> time_by_busy_cpus;
  ActivityTally causes;
  ActivityTally running;
  ActivityTally runnable;

  void add(const Sums& other) {
    stretches.insert(stretches.end(), other.stretches.begin(), other.stretches.end());
    for (const auto& [busy, ns] : other.time_by_busy_cpus) time_by_busy_cpus[busy] += ns;
    causes.add(other.causes);
    running.add(other.running);
    runnable.add(other.runnable);
  }
};

std::vector<Sums> read_sums(const Recording& recording, const Profile& profile,
                            const std::vector<Period>& stretches) {
  std::vector<Sums> sums(std::min<std::size_t>(stretches.size(), kMostExamined));
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i].stretches = {stretches[i]};
  recording.query(
      fmt::format("DELETE FROM idle_stretches_rows WHERE stretch_id > {}", sums.size()));

  const Result levels = recording.query(
      "WITH stretches AS (SELECT stretch_id AS period_id, ts, dur FROM idle_stretches) "
      "SELECT period_id - 1, busy_cpus, sum(ns) FROM rows_during(cpu_busy, stretches) GROUP BY "
      "ALL");
  for (std::size_t row = 0; row < levels.rows(); ++row) {
    sums.at(levels.integer(row, 0)).time_by_busy_cpus[static_cast<int>(levels.integer(row, 1))] =
        levels.integer(row, 2);
  }
  const Result causes = recording.query(
      "SELECT stretch_id - 1, thread_id, state, syscall, path_id, ns FROM idle_causes");
  for (std::size_t row = 0; row < causes.rows(); ++row) {
    sums.at(causes.integer(row, 0)).causes.add(profile, causes, row, 1);
  }
  const Result active = recording.query(
      "SELECT stretch_id - 1, thread_id, state, NULL, path_id, ns FROM idle_activity");
  for (std::size_t row = 0; row < active.rows(); ++row) {
    Sums& sum = sums.at(active.integer(row, 0));
    (active.text(row, 2) == name_of(State::running) ? sum.running : sum.runnable)
        .add(profile, active, row, 1);
  }
  return sums;
}

// Whole numbers in proportion to the weights that add up to `total`, by the largest remainders.
std::vector<int> share_out(int total, const std::vector<Nanos>& weights) {
  double sum = 0;
  for (const Nanos weight : weights) sum += static_cast<double>(weight);
  std::vector<int> shares;
  std::vector<double> remainders;
  int given = 0;
  for (const Nanos weight : weights) {
    const double exact = sum > 0 ? total * (static_cast<double>(weight) / sum) : 0;
    given += shares.emplace_back(static_cast<int>(exact));
    remainders.push_back(exact - shares.back());
  }
  for (; given < total && sum > 0; ++given) {
    const auto largest = std::max_element(remainders.begin(), remainders.end());
    ++shares[largest - remainders.begin()];
    *largest -= 1;
  }
  return shares;
}

// First among the calls, so that one with many stacks does not lose them all to rounding.
void share_out_cpus(IdleGroup& group) {
  Tally<std::string> by_call;
  for (const Activity& cause : group.causes) by_call[cause.call] += cause.ns;
  std::vector<Nanos> weights;
  for (const auto& [call, ns] : by_call) weights.push_back(ns);
  const std::vector<int> shares = share_out(group.idle_cpus, weights);
  auto share = shares.begin();
  for (const auto& [call, ns] : by_call) {
    weights.clear();
    for (const Activity& cause : group.causes) weights.push_back(cause.call == call ? cause.ns : 0);
    const std::vector<int> cpus = share_out(*share++, weights);
    for (std::size_t i = 0; i < cpus.size(); ++i) group.causes[i].cpus += cpus[i];
  }
}

IdleGroup describe(const Sums& sums, const Profile& profile, int cpus,
                   const std::vector<State>& states) {
  IdleGroup group{.stretches = sums.stretches,
                  .causes = sums.causes.heaviest_first(profile),
                  .running = sums.running.heaviest_first(profile),
                  .runnable = sums.runnable.heaviest_first(profile)};
  Nanos to_median = total_of(group.stretches) / 2;
  Nanos busy_ns = 0;
  for (const auto& [busy, ns] : sums.time_by_busy_cpus) {
    if (to_median >= 0) group.idle_cpus = cpus - busy;
    to_median -= ns;
    busy_ns += busy * ns;
  }
  group.others_ns = std::max<Nanos>(busy_ns - total_of(group.running), 0);
  share_out_cpus(group);
  std::erase_if(group.causes, [&](const Activity& cause) {
    return !states.empty() &&
           std::count(states.begin(), states.end(), state_named(cause.state)) == 0;
  });
  Tally<std::string> by_call;
  for (const Activity& cause : group.causes) {
    if (cause.cpus > 0) by_call[cause.call] += cause.cpus;
  }
  for (const auto& [call, count] : heaviest_first(by_call)) {
    group.cpus_by_call.emplace_back(call, static_cast<int>(count));
  }
  return group;
}

// Stretches are alike if the same things dominate them, whatever the exact numbers.
std::set<std::string> likeness_of(const IdleGroup& stretch) {
  const Nanos dur = total_of(stretch.stretches);
  std::set<std::string> marks;
  const Nanos running = total_of(stretch.running);
  if (running >= dur / 2) {
    const Activity& most = stretch.running.front();
    marks.insert(most.ns >= running / 2 ? signature_of(most) : "running");
  }
  if (total_of(stretch.runnable) >= dur / 2) marks.insert("runnable");
  const Nanos idle = total_of(stretch.causes);
  for (const Activity& cause : stretch.causes) {
    if (cause.ns >= idle / 4) marks.insert(signature_of(cause));
  }
  return marks;
}

IdleCpus set_limits(const Recording& recording, const IdleLimits& limits) {
  const Result usual = recording.query("SELECT cpus, most_busy, blip_ns FROM idle_limits");
  if (usual.integer(0, 0) <= 0) {
    throw Error("idle needs context switches, and the trace " + recording.path() + " has none",
                record_command_with(recording, "--trace"));
  }
  IdleCpus idle{.cpus = static_cast<int>(usual.integer(0, 0)),
                .most_busy = static_cast<int>(limits.most_busy.value_or(usual.integer(0, 1))),
                .blip = limits.blip.value_or(usual.integer(0, 2))};
  recording.query(
      fmt::format("CREATE OR REPLACE VIEW idle_limits AS SELECT {}::BIGINT AS cpus, "
                  "{}::BIGINT AS most_busy, {}::BIGINT AS blip_ns",
                  idle.cpus, idle.most_busy, idle.blip));
  return idle;
}

}  // namespace

IdleCpus find_idle_cpus(const Recording& recording, const Selection& selection,
                        const IdleLimits& limits) {
  need_trace(recording, "idle", "context switches", {TraceEvents::whole_cpus});
  IdleCpus idle = set_limits(recording, limits);
  idle.windows = select_windows(recording, selection);
  fix_view(recording, "idle_stretches", "FROM idle_stretches WHERE dur >= $1",
           {selection.min_wait.value_or(0)});
  idle.stretches =
      read_periods(recording, "SELECT ts, dur FROM idle_stretches ORDER BY stretch_id");
  if (idle.stretches.empty()) return idle;

  const Profile profile(recording, Detail::function, false);
  std::map<std::set<std::string>, std::size_t> places;
  std::vector<Sums> folded;
  for (const Sums& sums : read_sums(recording, profile, idle.stretches)) {
    idle.examined.push_back(describe(sums, profile, idle.cpus, selection.states));
    const auto [place, is_new] = places.emplace(likeness_of(idle.examined.back()), folded.size());
    if (is_new) folded.emplace_back();
    folded[place->second].add(sums);
  }
  for (const Sums& sums : folded) {
    idle.groups.push_back(describe(sums, profile, idle.cpus, selection.states));
  }
  return idle;
}

}  // namespace dwell
