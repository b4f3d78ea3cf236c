#include "fleet/diff.h"

#include <algorithm>
#include <future>
#include <unordered_map>

#include "fleet/noise.h"

namespace dwell::fleet {
namespace {

// That of any finding at all between two groups that are alike.
constexpr double kChance = 0.01;
// Beyond those that are shown, since a finding may rank below larger differences that are noise.
constexpr std::size_t kMoreTested = 50;

using BothSides = std::pair<std::vector<Total>, std::vector<Total>>;

// The sides of a comparison differ in nothing but their period, `also` and `unless`.
bool are_two_values_of_a_label(const Scope& before, const Scope& after) {
  const auto is_one_value = [](const Scope& side) {
    return side.unless.empty() && side.also.size() == 1 && !side.also[0].negated;
  };
  return is_one_value(before) && is_one_value(after) && before.from == after.from &&
         before.to == after.to && before.also[0].key == after.also[0].key &&
         before.also[0].value != after.also[0].value;
}

BothSides totals_of_both(Cluster& store, const Scope& before, const Scope& after,
                         Breakdown breakdown) {
  // The usual case, which one pass over the rows can answer.
  if (are_two_values_of_a_label(before, after)) {
    Scope both = before;
    both.also.push_back(after.also[0]);
    breakdown.label = after.also[0].key;
    const Hash later = upload::hash_of(after.also[0].value);
    BothSides sides;
    for (const Total& total : totals_of(store, both, breakdown))
      (total.group == later ? sides.second : sides.first).push_back(total);
    return sides;
  }
  auto earlier =
      std::async(std::launch::async, [&] { return totals_of(store, before, breakdown); });
  std::vector<Total> later = totals_of(store, after, breakdown);
  return {earlier.get(), std::move(later)};
}

double seconds_of(const DiffSide& side) {
  return std::max(observed_by(side.watched), 1.0) / kSecond;
}

// The hosts of both sides, and each stack's weight on each. The stack 0 is all, in any state.
class HostTable {
 public:
  HostTable(const DiffSide& before, const DiffSide& after) {
    for (const Watched& host : before.watched)
      share_of(host.host).observed_before = host.observed / kSecond;
    for (const Watched& host : after.watched)
      share_of(host.host).observed_after = host.observed / kSecond;
  }

  void add(const BothSides& sides) {
    add(sides.first, &HostShare::weight_before);
    add(sides.second, &HostShare::weight_after);
  }

  const std::vector<HostShare>& shares_of(const StackState& key) { return shares(key); }

 private:
  std::vector<HostShare>& shares(const StackState& key) {
    return shares_.try_emplace(key.stack == Hash{} ? StackState{} : key, blank_).first->second;
  }

  void add(const std::vector<Total>& totals, double HostShare::*side) {
    for (const Total& total : totals) {
      const auto place = places_.find(total.host);
      if (place == places_.end()) continue;  // Its first upload came between the queries.
      shares(total.key)[place->second].*side += static_cast<double>(total.weight);
    }
  }

  HostShare& share_of(Hash host) {
    const auto [place, is_new] = places_.try_emplace(host, blank_.size());
    return is_new ? blank_.emplace_back() : blank_[place->second];
  }

  std::unordered_map<Hash, std::size_t> places_;
  std::vector<HostShare> blank_;
  std::map<StackState, std::vector<HostShare>> shares_;
};

}  // namespace

FleetDiff find_diff(Cluster& store, const DiffSide& before, const DiffSide& after,
                    std::size_t most) {
  FleetDiff diff;
  std::map<StackState, RateChange> rates;
  const auto add_rates = [&](const std::vector<Total>& totals, double seconds,
                             double RateChange::*side) {
    for (const Total& total : totals) {
      const double rate = static_cast<double>(total.weight) / seconds;
      rates[total.key].*side = rate;
      diff.overall.*side += rate;
    }
  };
  const BothSides sums = totals_of_both(store, before.scope, after.scope, {});
  add_rates(sums.first, seconds_of(before), &RateChange::before);
  add_rates(sums.second, seconds_of(after), &RateChange::after);
  diff.stacks = rates.size();
  if (rates.empty()) return diff;

  std::vector<StackChange>& changes = diff.changes;
  for (const auto& [key, change] : rates) changes.push_back({key, change});
  std::ranges::stable_sort(changes, std::greater<>(),
                           [](const StackChange& one) { return std::abs(one.change.effect()); });
  changes.resize(std::min(changes.size(), most + kMoreTested));
  std::vector<Hash> tested;
  tested.reserve(changes.size());
  for (const StackChange& one : changes) tested.push_back(one.key.stack);
  HostTable hosts(before, after);
  hosts.add(totals_of_both(store, before.scope, after.scope, {.by_host = true, .one_stack = true}));
  hosts.add(totals_of_both(store, before.scope.only(tested), after.scope.only(tested),
                           {.by_host = true}));

  // The largest differences were picked from all stacks, so each of those had its chance. Rounding
  // alone can leave a difference between hosts that are all the same.
  const auto judge = [](RateChange& change, const std::vector<HostShare>& shares, double chance) {
    change.noise = noise_between(shares, chance);
    if (change.noise) change.noise = std::max(*change.noise, 1e-9 * std::abs(change.before));
  };
  judge(diff.overall, hosts.shares_of({}), kChance / 10);
  for (StackChange& one : changes) {
    const std::vector<HostShare>& shares = hosts.shares_of(one.key);
    judge(one.change, shares, kChance / static_cast<double>(diff.stacks));
    for (const HostShare& share : shares) {
      one.hosts_before += share.weight_before != 0 ? 1 : 0;
      one.hosts_after += share.weight_after != 0 ? 1 : 0;
    }
  }
  std::stable_partition(changes.begin(), changes.end(),
                        [](const StackChange& one) { return one.change.is_finding(); });
  changes.resize(std::min(changes.size(), most));
  return diff;
}

}  // namespace dwell::fleet
