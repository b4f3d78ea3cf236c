// The BPF program's sampling of short waits, run outside the kernel.
#include "record/bpf/strata.h"

#include <cmath>
#include <random>
#include <vector>

#include "support/property.h"

namespace {
std::mt19937 strata_generator;
}  // namespace

static __u32 random_bits() { return static_cast<__u32>(strata_generator()); }

namespace dwell::test {
namespace {

constexpr __u64 kStratum = 1'000'000;

// Some divide the period, so that a sampler without chance would fall into step with them.
std::vector<__u64> any_cycle_of_waits() {
  std::vector<__u64> cycle(any_in(2, 5));
  for (__u64& wait : cycle) {
    wait = any_bool() ? kStratum >> any_in(1, 4) : any_in<__u64>(kStratum / 20, kStratum - 1);
  }
  return cycle;
}

TEST(Properties, BpfGivesEachWaitItsOwnTimeOnAverageAsThePeriodChanges) {
  check_property(100, [] {
    strata_generator.seed(any_in(0, 1'000'000));
    const std::vector<__u64> cycle = any_cycle_of_waits();
    const auto widest = any_in<__u32>(0, 3);
    constexpr int kRounds = 40'000;
    sampler line{};
    draw_next_point(&line, kStratum);
    std::vector<double> sums(cycle.size());
    for (int round = 0; round < kRounds; ++round) {
      const __u32 widening = round / 1000 % (widest + 1);
      for (std::size_t i = 0; i < cycle.size(); ++i) {
        sums[i] += static_cast<double>(weigh_short(&line, cycle[i], kStratum, widening));
      }
    }
    for (std::size_t i = 0; i < cycle.size(); ++i) {
      const auto truth = static_cast<double>(cycle[i] * kRounds);
      const double deviation = std::sqrt(truth * static_cast<double>(kStratum << widest));
      RC_ASSERT(std::abs(sums[i] - truth) <= 5 * deviation);
    }
  });
}

TEST(Properties, BpfKeepsAThreadsSumWithinAPeriod) {
  check_property(100, [] {
    strata_generator.seed(any_in(0, 1'000'000));
    const std::vector<__u64> cycle = any_cycle_of_waits();
    const auto widening = any_in<__u32>(0, DW_MAX_WIDENING);
    sampler line{};
    draw_next_point(&line, kStratum);
    std::int64_t error = 0;
    std::int64_t worst = 0;
    for (std::size_t i = 0; i < 5000; ++i) {
      const __u64 wait = cycle[i % cycle.size()] << widening;
      error += static_cast<std::int64_t>(weigh_short(&line, wait, kStratum, widening) - wait);
      worst = std::max(worst, std::abs(error));
    }
    RC_ASSERT(worst <= static_cast<std::int64_t>(kStratum << widening));
  });
}

}  // namespace
}  // namespace dwell::test
