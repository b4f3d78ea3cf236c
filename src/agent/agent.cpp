#include "agent/agent.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <random>

#include "agent/agent_sink.h"
#include "agent/flights.h"
#include "agent/intervals.h"
#include "base/messages.h"
#include "ingest/flight/preview.h"
#include "record/facts.h"

namespace dwell::agent {
namespace {

// Each wake-up of the agent costs about as much as a stack.
constexpr Nanos kPoll = 250 * kMillisecond;
constexpr Nanos kPollWithTrigger = 25 * kMillisecond;
// Rows are summed more often at first, so that waits for work are soon excused.
constexpr Nanos kLongestRound = 5 * kSecond;
constexpr std::size_t kLargestChunk = std::size_t{2} << 20;

constexpr std::string_view kSpoolRemedy = "see that the spool can be written";

FlightOptions saving_to_spool(FlightOptions options) {
  options.remedy = kSpoolRemedy;
  return options;
}

std::string random_origin() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}  // namespace

struct Agent::Impl {
  Impl(const AgentOptions& given, upload::Spool& into, Vitals& figures,
       std::function<void()> spooled)
      : options(given),
        spool(into),
        vitals(figures),
        on_spooled(std::move(spooled)),
        collector({.unwind = options.unwind}, losses),
        flight(options.flight
                   ? std::make_unique<FlightRecorder>(
                         PipelineOptions{.output = spool.draft_path(), .unwind = options.unwind},
                         saving_to_spool(*options.flight),
                         [this](const SavedWindow& saved) { attach(saved); })
                   : nullptr),
        sink(collector, flight ? &flight->sink() : nullptr, programs, sleeping),
        intervals(
            {options.labels, random_origin(), options.record.keep_over, options.most_long_waits},
            programs, losses, [this](Tid tid, Nanos ts) { chosen.recorder->excuse(tid, ts); }) {}

  void sum_gathered() {
    intervals.add(collector.take_chunk());
    collector.forget_the_past();
  }

  void close_interval(Nanos now) {
    const upload::SteadyClock clock = upload::SteadyClock::current();
    upload::Upload upload =
        intervals.close(now - sink.start(), clock.now() - (monotonic_now() - now));
    ++vitals.intervals;
    for (const upload::Series& series : upload.series)
      vitals.long_waits += series.long_waits.size();
    for (const upload::LossCount& loss : upload.losses) vitals.losses += loss.count;
    spool.add(std::move(upload), clock);
    on_spooled();
  }

  void turn_interval() {
    flight::Preview preview(collector);
    AgentSink aside(preview, nullptr, programs, sleeping);
    const Nanos now = chosen.recorder->preview(aside);
    sum_gathered();
    intervals.add_open(preview.chunk());
    close_interval(now);
    // After a pause of the machine, one long interval stands for all that were missed.
    next_interval += ((now - next_interval) / options.interval + 1) * options.interval;
  }

  void attach(const SavedWindow& saved) {
    std::optional<std::string> bytes = flights.take(saved, monotonic_now());
    if (!bytes || !saved.stall) return;
    ++vitals.flights;
    const upload::SteadyClock clock = upload::SteadyClock::current();
    spool.add({.labels = options.labels,
               .start = clock.now() - (monotonic_now() - sink.start() - saved.from),
               .dur = saved.duration,
               .flights = {{intervals.wait_id(saved.stall->first, saved.stall->second),
                            std::move(*bytes)}}},
              clock);
    on_spooled();
  }

  AgentOptions options;
  upload::Spool& spool;
  Vitals& vitals;
  std::function<void()> on_spooled;

  LossLedger losses;
  Flights flights{losses};
  Programs programs;
  SleepingCode sleeping;
  Collector collector;
  std::unique_ptr<FlightRecorder> flight;
  AgentSink sink;
  Intervals intervals;
  ChosenBackend chosen;

  Nanos next_interval = 0;
  Nanos next_round = 0;
};

Agent::Agent(const AgentOptions& options, const LiveTarget& target, upload::Spool& spool,
             Vitals& vitals, std::function<void()> on_spooled)
    : impl_(std::make_unique<Impl>(options, spool, vitals, std::move(on_spooled))) {
  Impl& self = *impl_;
  self.chosen = choose_backend(options.backend, options.record, self.sink);
  if (self.chosen.backend->name == "bpf") self.sleeping = SleepingCode::of_this_kernel();
  malloc_trim(0);  // The kernel's types and symbols.
  state_facts(self.sink, target, *self.chosen.backend, options.record);
  self.chosen.recorder->start(target.target());
  self.intervals.begin(self.sink.start());
  self.next_interval = self.sink.start() + options.interval;
  self.next_round = self.sink.start() + kPoll;
}

Agent::~Agent() = default;

const ChosenBackend& Agent::backend() const { return impl_->chosen; }

void Agent::step() {
  Impl& self = *impl_;
  Recorder& recorder = *self.chosen.recorder;
  recorder.poll(std::clamp(self.next_interval - monotonic_now(), kMillisecond,
                           self.flight ? kPollWithTrigger : kPoll));
  const Nanos now = monotonic_now();
  self.vitals.last_round = now;
  if (self.flight) self.flight->tick(now, recorder);
  if (now >= self.next_interval) {
    self.turn_interval();
  } else if (now >= self.next_round || self.collector.gathered_bytes() > kLargestChunk) {
    self.sum_gathered();
    self.next_round = now + std::min(now - self.sink.start(), kLongestRound);
  }
}

void Agent::finish() {
  Impl& self = *impl_;
  const Nanos end = self.chosen.recorder->stop();
  self.collector.end(end);
  self.sum_gathered();
  self.close_interval(end);
  try {
    if (self.flight) self.flight->finish(end, "");
  } catch (const Error& error) {
    // A save may have failed months ago, and the last uploads are still to be sent.
    warn(std::string("flight recordings: ") + error.what(), kSpoolRemedy);
  }
}

}  // namespace dwell::agent
