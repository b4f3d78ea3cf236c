#include "fleet/top.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "upload/buckets.h"

namespace dwell::fleet {
namespace {

void add_band(Cost& cost, const Total& band) {
  cost.total += band.weight;
  if (band.bucket == kNoWait) return;
  cost.histogram[band.bucket] += band.waits;
  cost.longest = std::max(cost.longest.value_or(0), band.longest);
}

void measure_waits(Cost& cost) {
  if (!cost.longest) return;
  // A count below zero takes back a wait that was counted before the period.
  std::erase_if(cost.histogram, [](const auto& band) { return band.second <= 0; });
  if (cost.histogram.empty()) cost.histogram[upload::bucket_of(*cost.longest)] = 1;
  double count = 0;
  for (const auto& band : cost.histogram) count += band.second;
  cost.count = count;
  cost.p99 = cost.longest;
  // Among fewer than a hundred, it is the longest.
  double above = count / 100;
  for (auto band = cost.histogram.rbegin(); count >= 100 && band != cost.histogram.rend(); ++band) {
    if ((above -= band->second) >= 0) continue;
    const auto start = [](int bucket) {
      return static_cast<double>(
          upload::bucket_start(static_cast<std::uint8_t>(std::min(bucket, upload::kBuckets - 1))));
    };
    const double low = start(band->first);
    const double high = std::min(start(band->first + 1), static_cast<double>(*cost.longest));
    cost.p99 = std::llround(low + std::max(high - low, 0.0) * -above / band->second);
    break;
  }
}

}  // namespace

Top find_top(Cluster& store, const Scope& scope, const std::string& by, std::size_t most) {
  Scope wider = scope;
  wider.idle = true;
  Top top;
  std::vector<Total> all = totals_of(store, wider, {});
  for (const Total& total : all) top.idle += total.key.for_work ? total.weight : 0;
  std::erase_if(all, [&](const Total& total) {
    return total.weight == 0 || (total.key.for_work && !scope.idle);
  });
  for (const Total& total : all) top.total += total.weight;
  top.stacks = all.size();
  std::ranges::stable_sort(all, std::greater<>(), &Total::weight);
  all.resize(std::min(all.size(), most));
  if (all.empty()) return top;

  const Scope chosen = scope.only(stacks_of(all));
  const auto ask = [&](Breakdown breakdown) {
    return std::async(std::launch::async, [&, wanted = std::move(breakdown)] {
      return totals_of(store, chosen, wanted);
    });
  };
  auto bands = ask({.label = by, .by_bucket = true});
  auto hosts = ask({.hosts = true});
  std::future<std::vector<Total>> hosts_by_label;
  if (!by.empty()) hosts_by_label = ask({.label = by, .hosts = true});
  std::map<StackState, Cost> whole;
  std::map<StackState, std::map<Hash, Cost>> parts;
  for (const Total& band : bands.get()) {
    add_band(whole[band.key], band);
    if (!by.empty()) add_band(parts[band.key][band.group], band);
  }
  for (const Total& total : hosts.get()) whole[total.key].hosts = total.hosts;
  for (const Total& total : by.empty() ? std::vector<Total>() : hosts_by_label.get()) {
    parts[total.key][total.group].hosts = total.hosts;
  }
  for (const Total& total : all) {
    const std::map<Hash, Cost>& groups = parts[total.key];
    TopStack& stack = top.heaviest.emplace_back(
        TopStack{total.key, whole[total.key], {groups.begin(), groups.end()}});
    // Uploads may have come between the queries.
    top.total += stack.cost.total - total.weight;
    measure_waits(stack.cost);
    for (auto& group : stack.groups) measure_waits(group.second);
    std::ranges::stable_sort(stack.groups, std::greater<>(),
                             [](const auto& group) { return group.second.total; });
  }
  return top;
}

}  // namespace dwell::fleet
