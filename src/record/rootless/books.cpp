#include "record/rootless/books.h"

#include <algorithm>

namespace dwell::rootless {
namespace {

constexpr Nanos kWindow = 100 * kMillisecond;

}  // namespace

Books::Books(const RecordOptions& options, Nanos period, Sink& sink, std::uint32_t seed)
    : options_(options),
      sink_(&sink),
      base_period_(period),
      period_(period),
      widest_period_(period),
      random_(seed) {}

void Books::adjust_period(Nanos now) {
  const Nanos elapsed = now - window_start_;
  if (elapsed < kWindow) return;
  const double allowed = options_.stack_budget * static_cast<double>(elapsed) / kSecond;
  const auto rows = static_cast<double>(window_rows_ - std::min(window_rows_, window_kept_));
  // Narrowing is gradual, so that a load that comes in bursts does not overrun at each of them.
  const double factor = std::clamp(rows / allowed, 0.5, 16.0);
  const auto wanted = static_cast<Nanos>(static_cast<double>(period_) * factor);
  period_ = std::max(base_period_, std::min(wanted, 10 * kSecond));
  widest_period_ = std::max(widest_period_, period_);
  window_start_ = now;
  window_rows_ = window_kept_ = 0;
}

bool Books::keeps(Nanos duration) {
  if (options_.keep_over == 0 || duration < options_.keep_over) return false;
  const bool spent = static_cast<Nanos>(window_kept_) * kSecond >= options_.stack_budget * kWindow;
  if (spent && !options_.excusing) return false;
  ++window_kept_;
  return true;
}

Nanos Books::random_below(Nanos bound) {
  return std::uniform_int_distribution<Nanos>(0, bound - 1)(random_);
}

void Books::count_row(Origin origin, Nanos weight) {
  ++window_rows_;
  total_ns_ += weight;
  if (origin == Origin::estimated) {
    ++estimated_rows_;
    estimated_ns_ += weight;
  } else if (origin == Origin::unseen) {
    ++unseen_rows_;
    unseen_ns_ += weight;
  }
}

void Books::report() const {
  sink_->fact("estimated_stacks", std::to_string(estimated_rows_));
  sink_->fact("estimated_ns", std::to_string(estimated_ns_));
  sink_->fact("unseen_waits", std::to_string(unseen_rows_));
  if (widest_period_ > base_period_)
    sink_->fact("widest_period_ns", std::to_string(widest_period_));
}

void Books::close() const {
  report();
  // Every program has a few short waits that no poll meets. They are no reason for a warning.
  if (unseen_ns_ < 10 * base_period_ || unseen_ns_ < total_ns_ / 100) return;
  sink_->on(Loss{.cause = "waits that ended between two polls (their state is unknown)",
                 .count = unseen_rows_,
                 .remedy = "poll more often with -F, or record as root"});
}

}  // namespace dwell::rootless
