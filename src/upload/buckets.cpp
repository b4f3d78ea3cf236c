#include "upload/buckets.h"

#include <algorithm>
#include <array>

namespace dwell::upload {
namespace {

constexpr std::array<Nanos, kBuckets> kStarts = [] {
  constexpr std::array<Nanos, 10> kSteps{100, 125, 150, 200, 250, 300, 400, 500, 600, 750};
  std::array<Nanos, kBuckets> starts{};
  Nanos scale = kMicrosecond / kSteps[0];
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    if (i > 0 && i % kSteps.size() == 0) scale *= 10;
    starts[i + 1] = kSteps[i % kSteps.size()] * scale;
  }
  return starts;
}();

}  // namespace

std::uint8_t bucket_of(Nanos dur) {
  const auto* after = std::upper_bound(kStarts.begin() + 1, kStarts.end(), dur);
  return static_cast<std::uint8_t>(after - kStarts.begin() - 1);
}

Nanos bucket_start(std::uint8_t bucket) { return kStarts.at(bucket); }

}  // namespace dwell::upload
