#include "fleet/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dwell::fleet {

double critical_t(double chance, double freedom) {
  if (freedom < 2) return 1 / std::tan(std::numbers::pi * chance / 2);
  if (freedom < 3) return (1 - chance) * std::sqrt(2 / (chance * (2 - chance)));
  double normal = 0;
  for (int halving = 0; halving < 40; ++halving) {
    const double next = normal + std::ldexp(8, -halving);
    if (std::erfc(next / std::numbers::sqrt2) > chance) normal = next;
  }
  // Wallace's normal approximation, solved for t.
  const double stretched = normal * (8 * freedom + 3) / (8 * freedom + 1);
  return std::sqrt(freedom * std::expm1(stretched * stretched / freedom));
}

std::optional<double> noise_between(std::span<const HostShare> hosts, double chance) {
  HostShare all;
  double before = 0, after = 0, both = 0;
  for (const HostShare& host : hosts) {
    all = {all.weight_before + host.weight_before, all.observed_before + host.observed_before,
           all.weight_after + host.weight_after, all.observed_after + host.observed_after};
    before += host.observed_before > 0 ? 1 : 0;
    after += host.observed_after > 0 ? 1 : 0;
    both += host.observed_before > 0 && host.observed_after > 0 ? 1 : 0;
  }
  if (before < 2 || after < 2) return std::nullopt;
  // How far a host pulls its side's rate.
  const auto pull = [](double weight, double observed, double all_weight, double all_observed,
                       double count) {
    return (weight - all_weight * observed / all_observed) / all_observed *
           std::sqrt(count / (count - 1));
  };
  double variance = 0, of_before = 0, of_after = 0;
  for (const HostShare& host : hosts) {
    const double down = pull(host.weight_before, host.observed_before, all.weight_before,
                             all.observed_before, before);
    const double up =
        pull(host.weight_after, host.observed_after, all.weight_after, all.observed_after, after);
    variance += (up - down) * (up - down);
    of_before += down * down;
    of_after += up * up;
  }
  if (variance <= 0) return 0;
  // Welch's, but no more than there are distinct hosts to give.
  const double freedom =
      std::min(std::pow(of_before + of_after, 2) /
                   (of_before * of_before / (before - 1) + of_after * of_after / (after - 1)),
               before + after - both - 1);
  return critical_t(chance, freedom) * std::sqrt(variance);
}

}  // namespace dwell::fleet
