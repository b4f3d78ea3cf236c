// How long events of one kind took: their distribution, and the longest of them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace dwell {

enum class LatencyKind : std::uint8_t { waits, runqueue, syscalls, irqs, block, query };

struct LatencyOptions {
  LatencyKind kind = LatencyKind::waits;
  std::string query;               // With ts and dur; count, thread_id and name if it has them.
  std::vector<std::string> names;  // If any, only events that have one of them.
  std::size_t outliers = 0;
  bool idle_outliers = false;  // Whether a wait for work may be one.
};

inline constexpr std::array kPercentiles{50.0, 90.0, 99.0, 99.9};

struct Latencies {
  struct Summary {
    std::string name;
    double count = 0;
    Nanos least = 0;
    Nanos mean = 0;
    Nanos most = 0;
    // The shortest length that so many per cent of the events do not exceed.
    std::array<Nanos, kPercentiles.size()> percentiles{};
  };
  struct Bucket {
    Nanos from = 0;
    Nanos below = 0;
    double count = 0;
  };
  struct Outlier {
    Nanos ts = 0;
    Nanos dur = 0;
    std::string name;
    std::optional<std::int64_t> tid;
    std::string thread;
    std::string function;  // The innermost of the program's own, if a stack was taken.
    bool unfinished = false;
  };

  bool estimated = false;  // Some rows stand for events that were not kept.
  Summary all;
  std::vector<Summary> by_name;  // The one with the most time first.
  std::vector<Bucket> buckets;   // With edges of 1, 2 and 5 times a power of ten; none is empty.
  std::vector<Outlier> outliers;
};

// Leaves the events as `measured`, with the columns ts, dur, count, thread_id and name. Throws
// Error if the recording lacks such events.
Latencies measure_latencies(const Recording& recording, const Selection& selection,
                            const LatencyOptions& options);

// All events of the kind, whatever is selected: a relation with ts and dur, and with count,
// thread_id, name, state, cpu and device where they mean something. Throws likewise.
std::string latency_rows(const Recording& recording, const LatencyOptions& options);

// What a reader should know about how exact the figures are. Often empty.
std::string latency_caveat(const Recording& recording, LatencyKind kind, bool estimated);

// Of the caller's table `longest`, which has id, ts, dur, thread_id and name. In the order of id.
std::vector<Latencies::Outlier> describe_outliers(const Recording& recording, LatencyKind kind);

}  // namespace dwell
