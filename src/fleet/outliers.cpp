#include "fleet/outliers.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace dwell::fleet {
namespace {

constexpr std::size_t kMostCandidates = 5000;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

// The hosts that run one executable.
struct Peers {
  std::map<Hash, double> seconds;
  std::map<Hash, double> totals;
  std::map<StackState, std::map<Hash, double>> weights;

  std::vector<double> rates(const std::map<Hash, double>& weight) const {
    std::vector<double> all;
    for (const auto& [host, watched] : seconds) {
      const auto found = weight.find(host);
      all.push_back(found != weight.end() ? found->second / watched : 0);
    }
    return all;
  }
};

void find_odd_among(const Peers& peers, Hash executable, std::vector<OddHost>& found) {
  constexpr double kDeviations = 6;
  constexpr double kNormalSpread = 1.4826;  // A standard deviation, in median deviations.
  if (peers.seconds.size() < 3) return;
  const double usual_total = median_of(peers.rates(peers.totals));
  std::vector<double> watched;
  for (const auto& entry : peers.seconds) watched.push_back(entry.second);
  const double usual_seconds = median_of(watched);
  for (const auto& [key, weights] : peers.weights) {
    std::vector<double> rates = peers.rates(weights);
    const double usual = median_of(rates);
    for (double& rate : rates) rate = std::abs(rate - usual);
    const double least =
        std::max({kDeviations * kNormalSpread * median_of(rates), usual, usual_total / 20});
    for (const auto& [host, weight] : weights) {
      const auto seconds = peers.seconds.find(host);
      if (seconds == peers.seconds.end()) continue;
      // A host that was hardly watched has few samples, and so strays further.
      const double leeway = std::sqrt(std::max(usual_seconds / seconds->second, 1.0));
      const double rate = weight / seconds->second;
      if (rate - usual > least * leeway)
        found.push_back({host, executable, key, rate, usual, peers.seconds.size() - 1});
    }
  }
}

// The stacks that weigh most on any one host, however little that is of the whole fleet.
std::vector<Hash> suspects_in(Cluster& store, const Scope& scope, std::size_t hosts) {
  constexpr std::size_t kSuspects = 40;
  constexpr std::size_t kHeaviestPairs = 20'000;
  std::vector<Total> all = totals_of(store, scope, {});
  Weight total = 0;
  for (const Total& one : all) total += one.weight;
  // What is under a twentieth of the average host's time on all hosts together is on none of them.
  std::ranges::stable_sort(all, std::greater<>(), &Total::weight);
  const auto heavy = std::ranges::count_if(
      all, [&](const Total& one) { return one.weight * 20 * static_cast<Weight>(hosts) >= total; });
  all.resize(std::min(all.size(), std::clamp<std::size_t>(heavy, 5 * kSuspects, kMostCandidates)));
  if (all.empty()) return {};

  std::vector<Total> pairs =
      totals_of(store, scope.only(stacks_of(all)), {.by_host = true, .heaviest = kHeaviestPairs});
  std::ranges::stable_sort(pairs, std::greater<>(), &Total::weight);
  std::vector<Hash> suspects;
  for (const Total& pair : pairs) {
    if (suspects.size() < kSuspects && std::ranges::count(suspects, pair.key.stack) == 0)
      suspects.push_back(pair.key.stack);
  }
  return suspects;
}

// The length by which a stack is ranked. A wait that may be a lull counts a second at most, and
// ever less beyond ten seconds: by then most clients have given up, and an idle loop has not.
double telling_length(const Stalls& stalls) {
  const auto longest = static_cast<double>(stalls.longest);
  if (!stalls.maybe_idle) return stalls.timed ? longest / 10 : longest;
  constexpr double kMost = kSecond;
  return std::min({longest / 4, kMost, kMost * 10 * kSecond / std::max(longest, 1.0)});
}

// A fleet has many event loops, so only the first few that may be lulls come before sure stalls.
void put_lulls_last(std::vector<Stalls>& ranked) {
  constexpr std::size_t kFewLulls = 3;
  std::vector<Stalls> first, last;
  std::size_t lulls = 0;
  for (const Stalls& stalls : ranked)
    (stalls.maybe_idle && ++lulls > kFewLulls ? last : first).push_back(stalls);
  first.insert(first.end(), last.begin(), last.end());
  ranked = std::move(first);
}

}  // namespace

std::vector<Stalls> rare_and_long(Cluster& store, const Scope& scope,
                                  const std::vector<Watched>& watched, std::size_t most) {
  const double observed = std::max(observed_by(watched), 1.0);
  const auto hosts = static_cast<double>(std::max<std::size_t>(watched.size(), 1));
  // How much of its hosts' time a stack's long waits fill. Near 1, that is where a thread lives.
  const auto habit = [&](const Stalls& stalls) {
    return std::min(stalls.total / (static_cast<double>(stalls.hosts) * observed / hosts), 1.0);
  };
  // After a few seconds of watching, one stall fills as much of the time as a habit would.
  const double least_share = std::clamp(0.5 * kSecond / (observed / hosts), 0.001, 0.25);
  const auto surprise = [&](const Stalls& stalls) {
    return telling_length(stalls) /
           static_cast<double>(std::max<std::int64_t>(stalls.like_longest, 1)) *
           std::max(std::pow(1 - habit(stalls), 2), least_share);
  };
  std::vector<Stalls> all = stalls_in(store, scope);
  std::erase_if(all, [&](const Stalls& stalls) {
    constexpr double kFew = 20;
    const bool frequent =
        static_cast<double>(stalls.like_longest) > std::max(kFew, observed / kHour);
    const bool everywhere = stalls.hosts > 1 && static_cast<double>(stalls.hosts) > hosts / 2;
    return frequent || (habit(stalls) > 0.5 && (everywhere || stalls.timed || stalls.maybe_idle));
  });
  std::ranges::stable_sort(all, std::greater<>(), surprise);
  put_lulls_last(all);
  all.resize(std::min(all.size(), most));
  return all;
}

NewStacks new_stacks(Cluster& store, const Scope& scope, const std::vector<Watched>& watched,
                     std::size_t most) {
  if (watched.empty()) return {};
  const Nanos first = std::ranges::min(watched, {}, &Watched::first).first;
  const Nanos last = std::ranges::max(watched, {}, &Watched::last).last;
  Scope before = scope;
  before.to = scope.from;
  before.from = std::max<Nanos>(scope.from - std::max(last - scope.from, 24 * kHour), 0);
  double earlier = before.to > 0 ? observed_by(watched_in(store, before)) : 0;
  double later = observed_by(watched);
  Scope recent = scope;
  if (earlier == 0) {
    before.from = scope.from;
    before.to = recent.from = last - (last - first) / 4;
    earlier = observed_by(watched_in(store, before));
    later -= earlier;
  }
  NewStacks found{recent.from};
  if (earlier <= 0 || later <= 0) return found;

  std::set<Hash> old;
  before.idle = true;
  before.min_wait = 0;
  before.states.clear();
  for (const Total& total : totals_of(store, before, {})) old.insert(total.key.stack);
  std::vector<Total> unseen = totals_of(store, recent, {});
  Weight all = 0;
  for (const Total& total : unseen) all += total.weight;
  std::erase_if(unseen, [&](const Total& total) { return old.contains(total.key.stack); });
  if (unseen.empty()) return found;
  std::ranges::stable_sort(unseen, std::greater<>(), &Total::weight);
  unseen.resize(std::min(unseen.size(), kMostCandidates));
  found.stacks =
      totals_of(store, recent.only(stacks_of(unseen)), {.hosts = true, .sightings = true});
  // Sampling finds the odd new stack all the time. One that is as frequent as this would have been
  // missed before with a chance of a few in a million.
  std::erase_if(found.stacks, [&](const Total& total) {
    constexpr double kExpected = 12;
    const bool frequent =
        total.rows >= 5 && static_cast<double>(total.rows) * earlier / later >= kExpected;
    return total.weight <= 0 || !(frequent || total.weight >= all / 20);
  });
  std::ranges::stable_sort(found.stacks, std::greater<>(), &Total::weight);
  found.stacks.resize(std::min(found.stacks.size(), most));
  return found;
}

std::vector<OddHost> odd_hosts(Cluster& store, const Scope& scope, std::size_t most) {
  const std::string label = upload::kExecutableLabel;
  std::map<Hash, Peers> by_executable;
  std::set<Hash> hosts;
  for (const Watched& host : watched_in(store, scope, label)) {
    if (host.observed > 0) by_executable[host.group].seconds[host.host] = host.observed / kSecond;
    hosts.insert(host.host);
  }
  const std::vector<Hash> suspects = suspects_in(store, scope, hosts.size());
  if (suspects.empty()) return {};
  for (const Total& total :
       totals_of(store, scope, {.label = label, .by_host = true, .one_stack = true})) {
    by_executable[total.group].totals[total.host] += static_cast<double>(total.weight);
  }
  for (const Total& total :
       totals_of(store, scope.only(suspects), {.label = label, .by_host = true})) {
    by_executable[total.group].weights[total.key][total.host] = static_cast<double>(total.weight);
  }
  std::vector<OddHost> found;
  for (const auto& [executable, peers] : by_executable) find_odd_among(peers, executable, found);
  std::ranges::stable_sort(found, std::greater<>(),
                           [](const OddHost& odd) { return odd.rate - odd.usual; });
  std::set<Hash> listed;
  std::erase_if(found, [&](const OddHost& odd) { return !listed.insert(odd.host).second; });
  found.resize(std::min(found.size(), most));
  return found;
}

}  // namespace dwell::fleet
