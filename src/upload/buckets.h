// The buckets of latency histograms, which are part of the upload format and so never change. There
// are ten to a decade from a microsecond up, with edges at 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6 and
// 7.5, so that a round --min-wait falls on one.
#pragma once

#include <cstdint>

#include "base/time.h"

namespace dwell::upload {

// The first holds all below a microsecond, and the last all from a million seconds up.
inline constexpr int kBuckets = 122;

std::uint8_t bucket_of(Nanos dur);
// The shortest wait in it.
Nanos bucket_start(std::uint8_t bucket);

}  // namespace dwell::upload
