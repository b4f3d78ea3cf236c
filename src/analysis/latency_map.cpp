#include "analysis/latency_map.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace dwell {
namespace {

using Event = LatencyEvents::Event;

// Lengths are counted in steps: each one below 256, and above that 128 for each power of two. That
// takes a shift where a logarithm would take most of the pass.
constexpr int kStepBits = 7;
constexpr Nanos kNoLimit = std::numeric_limits<Nanos>::max();

std::size_t step_of(Nanos dur) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(dur)));
  const int shift = std::max(bits - kStepBits - 1, 0);
  return (static_cast<std::size_t>(shift) << kStepBits) + (dur >> shift);
}

Nanos start_of_step(std::size_t step) {
  const std::size_t shift = std::max<std::size_t>(step >> kStepBits, 1) - 1;
  return static_cast<Nanos>((step - (shift << kStepBits)) << shift);
}

class LengthTally {
 public:
  void add(std::size_t step, Nanos dur, double count) {
    if (step >= steps_.size()) steps_.resize(step + 1);
    steps_[step].count += count;
    steps_[step].most = std::max(steps_[step].most, dur);
    least_ = std::min(least_, dur);
    total_ += count * static_cast<double>(dur);
  }

  void add(const LengthTally& other) {
    steps_.resize(std::max(steps_.size(), other.steps_.size()));
    for (std::size_t step = 0; step < other.steps_.size(); ++step) {
      steps_[step].count += other.steps_[step].count;
      steps_[step].most = std::max(steps_[step].most, other.steps_[step].most);
    }
    least_ = std::min(least_, other.least_);
    total_ += other.total_;
  }

  Latencies::Summary summary(const std::string& name) const {
    Latencies::Summary summary{.name = name};
    for (const Step& step : steps_) summary.count += step.count;
    if (summary.count <= 0) return summary;
    summary.least = least_;
    summary.mean = std::llround(total_ / summary.count);
    summary.most = steps_.back().most;
    double reached = 0;
    std::size_t next = 0;
    for (const Step& step : steps_) {
      reached += step.count;
      // The margin keeps rounding in the sums from skipping a step that just reaches the share.
      while (next < kPercentiles.size() &&
             reached / summary.count >= kPercentiles.at(next) / 100 - 1e-12) {
        summary.percentiles.at(next++) = step.most;
      }
    }
    return summary;
  }

 private:
  struct Step {
    double count = 0;
    Nanos most = 0;
  };
  std::vector<Step> steps_;
  Nanos least_ = kNoLimit;
  double total_ = 0;
};

bool is_longer(const Event* one, const Event* other) {
  return one->dur != other->dur ? one->dur > other->dur : one->ts < other->ts;
}

class LatencyMapper {
 public:
  LatencyMapper(const LatencyEvents& events, const LatencyMapOptions& options)
      : events_(events),
        options_(options),
        shortest_(options.selection.min_wait.value_or(0)),
        tallies_(events.names.size()) {
    decide_on_sources();
    cut_rows();
  }

  LatencyMap run() {
    const Nanos from = options_.selection.from.value_or(std::numeric_limits<Nanos>::min());
    const Nanos to = options_.selection.to.value_or(kNoLimit);
    for (const std::vector<Event>& block : events_.blocks) {
      for (const Event& event : block) {
        if (event.ts >= to || event.ts + std::max<Nanos>(event.dur, 1) <= from) continue;
        const Verdict verdict = verdicts_[event.source];
        if (!verdict.selected || event.dur < shortest_) continue;
        const std::size_t step = step_of(event.dur);
        tallies_[verdict.name].add(step, event.dur, event.count);
        if (!verdict.named) continue;
        place(event, step);
        map_.has_idle = map_.has_idle || verdict.idle;
        if (!verdict.idle || options_.idle_outliers) rank(event);
      }
    }
    summarise();
    std::sort_heap(map_.outliers.begin(), map_.outliers.end(), is_longer);
    return std::move(map_);
  }

 private:
  // What the filters make of a source.
  struct Verdict {
    std::uint32_t name = 0;
    bool selected = false;
    bool named = false;
    bool idle = false;
  };

  bool is_named(const std::string& name) const { return options_.name.value_or(name) == name; }

  void decide_on_sources() {
    std::vector<std::uint32_t> threads = options_.thread_ids;
    std::ranges::sort(threads);
    const std::vector<State>& states = options_.selection.states;
    for (const LatencyEvents::Source& source : events_.sources) {
      const bool by_thread =
          threads.empty() || !events_.has_threads ||
          (source.thread_id && std::ranges::binary_search(threads, *source.thread_id));
      const bool by_state = states.empty() || !events_.has_states ||
                            (source.state && std::ranges::count(states, *source.state) != 0);
      const Verdict verdict{source.name, by_thread && by_state,
                            is_named(events_.names[source.name]), source.idle};
      verdicts_.push_back(verdict);
      if (!verdict.selected || !verdict.named || source.most < shortest_) continue;
      least_ = std::min(least_, std::max(source.least, shortest_));
      most_ = std::max(most_, source.most);
    }
  }

  // Rows are made of whole steps, so their edges are exact.
  void cut_rows() {
    if (least_ > most_) return;
    const auto height = [](Nanos dur) {
      return std::log2(std::max(static_cast<double>(dur), 0.5));
    };
    const std::size_t last = step_of(most_);
    const double bottom = height(start_of_step(step_of(least_)));
    // Lengths that are all alike would fill the picture with a few fat rows.
    const double range = std::max(height(start_of_step(last + 1)) - bottom, 2.0);
    row_of_step_.resize(last + 1);
    double latest = -1;
    for (std::size_t step = step_of(least_); step <= last; ++step) {
      const Nanos start = start_of_step(step);
      const double row =
          std::floor((height(start) - bottom) / range * static_cast<double>(options_.rows));
      if (row > latest) map_.edges.push_back(start);
      latest = row;
      row_of_step_[step] = map_.edges.size() - 1;
    }
    rows_ = map_.edges.size();
    map_.cells.resize(rows_ * options_.columns);
    // The top row is as high as the others.
    const double top =
        std::exp2(bottom + (latest + 1) * range / static_cast<double>(options_.rows));
    map_.edges.push_back(std::max(most_ + 1, static_cast<Nanos>(std::min(top, 8e18))));
  }

  void place(const Event& event, std::size_t step) {
    const double along = static_cast<double>(event.ts - options_.from) * columns_per_ns_;
    const auto column =
        static_cast<std::size_t>(std::clamp(along, 0.0, static_cast<double>(options_.columns - 1)));
    LatencyMap::Cell& cell = map_.cells[column * rows_ + row_of_step_[step]];
    cell.count += event.count;
    if (cell.longest == nullptr || is_longer(&event, cell.longest)) cell.longest = &event;
  }

  void rank(const Event& event) {
    if (event.dur < threshold_ || event.dur > options_.outliers_most.value_or(kNoLimit)) return;
    // A heap with the shortest on top.
    std::vector<const Event*>& kept = map_.outliers;
    kept.push_back(&event);
    std::push_heap(kept.begin(), kept.end(), is_longer);
    if (kept.size() <= options_.outliers) return;
    std::pop_heap(kept.begin(), kept.end(), is_longer);
    threshold_ = kept.back()->dur;
    kept.pop_back();
  }

  void summarise() {
    LengthTally all;
    for (std::size_t name = 0; name < tallies_.size(); ++name) {
      if (is_named(events_.names[name])) all.add(tallies_[name]);
      Latencies::Summary summary = tallies_[name].summary(events_.names[name]);
      if (summary.count > 0) map_.by_name.push_back(std::move(summary));
    }
    map_.all = all.summary("all");
    std::ranges::sort(map_.by_name, {}, [](const Latencies::Summary& summary) {
      return std::pair(-summary.count * static_cast<double>(summary.mean), summary.name);
    });
  }

  const LatencyEvents& events_;
  const LatencyMapOptions& options_;
  Nanos shortest_;
  std::vector<LengthTally> tallies_;  // By name.
  std::vector<Verdict> verdicts_;     // By source.
  Nanos least_ = kNoLimit;
  Nanos most_ = 0;
  std::vector<std::size_t> row_of_step_;
  std::size_t rows_ = 0;
  double columns_per_ns_ =
      static_cast<double>(options_.columns) / static_cast<double>(options_.to - options_.from);
  Nanos threshold_ = options_.outliers_least;  // No shorter event is an outlier.
  LatencyMap map_;
};

}  // namespace

LatencyMap map_latencies(const LatencyEvents& events, const LatencyMapOptions& options) {
  return LatencyMapper(events, options).run();
}

}  // namespace dwell
