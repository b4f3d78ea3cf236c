#include "ingest/flight/flight_recorder.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/messages.h"
#include "ingest/flight/preview.h"
#include "ingest/flight/save.h"
#include "ingest/flight/trigger.h"
#include "store/output_file.h"

namespace dwell {
namespace {

using flight::Trigger;

// The window gives up its oldest rows a chunk at a time.
constexpr std::size_t kLeastChunks = 16;
constexpr Nanos kLongestChunk = kSecond;

PipelineOptions without_queue(PipelineOptions options) {
  options.queue_bytes = SIZE_MAX;
  return options;
}

std::string describe(const flight::Stall& stall) {
  return fmt::format("{} (tid {}) {} for {}, {}", stall.thread.name, raw(stall.thread.tid),
                     stall.ended ? "waited" : "had been waiting", format_duration(stall.dur),
                     stall.what);
}

std::string describe(const std::string& reason) {
  if (reason == "exit") return "the target exited";
  return reason == "duration" ? "the time was up" : reason + " came";
}

}  // namespace

struct FlightRecorder::Impl {
  Impl(const PipelineOptions& given, const FlightOptions& flight,
       std::function<void(const SavedWindow&)> report)
      : pipeline(given),
        options(flight),
        on_saved(std::move(report)),
        collector(without_queue(given), losses),
        window(flight.most_bytes) {
    if (options.trigger) trigger.emplace(pipeline, *options.trigger, options.last);
  }

  void consider_gathered() {
    const std::size_t first = std::exchange(considered_waits, collector.gathered().waits.size());
    if (trigger) trigger->consider(collector.gathered(), first, collector.threads());
  }

  void take_chunk(Nanos now) {
    consider_gathered();
    Chunk chunk = collector.take_chunk();
    collector.restate();
    window.add(std::move(chunk), now, losses.all());
    considered_waits = 0;
    last_taken = now;
  }

  void keep_window(Nanos now) {
    const Nanos chunk_time = std::min(options.last / Nanos{kLeastChunks}, kLongestChunk);
    if (now - last_taken < std::max(chunk_time, 50 * kMillisecond) &&
        collector.gathered_bytes() < options.most_bytes / kLeastChunks) {
      return;
    }
    take_chunk(now);
    window.forget_before((trigger ? trigger->earliest_end(now) : now) - options.last);
    if (now - last_forgetting < kSecond) return;
    last_forgetting = now;
    collector.forget_the_past();
  }

  void look_for_open_stalls(Nanos now, Previewer& previewer) {
    if (now < next_look) return;
    const Nanos began = monotonic_now();
    flight::Preview preview(collector);
    previewer.preview_overdue(*options.trigger, preview);
    trigger->consider(preview.chunk(), 0, collector.threads());
    // On a machine with very many threads, looking takes a twentieth of the time at most.
    const Nanos interval = std::clamp(*options.trigger / 4, 10 * kMillisecond, 250 * kMillisecond);
    next_look = now + std::max(interval, std::min(20 * (monotonic_now() - began), kSecond));
  }

  // `open` holds the rows that were open at `to` or later, if the recording goes on.
  void start_save(Nanos to, std::optional<Chunk> open, const std::string& reason,
                  const std::optional<Trigger::Firing>& firing) {
    flight::Excerpt excerpt = window.excerpt(to - options.last, to);
    if (open) excerpt.chunks.push_back(std::make_shared<const Chunk>(std::move(*open)));
    flight::Facts& facts = excerpt.facts;
    facts["last_ns"] = std::to_string(options.last);
    facts["saved_on"] = firing ? "trigger" : reason;
    facts["saved_because"] = firing ? describe(firing->stall) : describe(reason);
    if (options.trigger) facts["trigger_ns"] = std::to_string(*options.trigger);
    if (firing) {
      facts["trigger_thread_id"] = std::to_string(raw(firing->stall.thread.id));
      facts["trigger_ts"] = std::to_string(std::max<Nanos>(firing->stall.ts - excerpt.from, 0));
    }
    PipelineOptions output = pipeline;
    output.output = flight::numbered_path(pipeline.output, ++saves);
    saving.start([excerpt = std::move(excerpt), output, firing]() mutable {
      SavedWindow saved = flight::save(std::move(excerpt), output);
      if (firing) saved.stall = {firing->stall.thread.tid, firing->stall.ts};
      return saved;
    });
  }

  void save_in_flight(Previewer& previewer, const std::string& reason,
                      const std::optional<Trigger::Firing>& firing) {
    flight::Preview preview(collector);
    const Nanos ts = previewer.preview(preview);
    Chunk open = preview.finish(ts);
    const Nanos now = collector.since_start(ts);
    take_chunk(now);
    start_save(firing ? firing->window_end : now, std::move(open), reason, firing);
  }

  void collect_save() {
    try {
      on_saved(saving.take());
    } catch (const Error& error) {
      ++failed_saves;
      say(error.what(), options.remedy.empty() ? std::string_view(error.remedy()) : options.remedy);
    }
    malloc_trim(0);  // Debug information and DuckDB's buffers are not needed until the next one.
  }

  void count_trigger() {
    if (++triggers < options.most_triggers) return;
    say(fmt::format("the trigger has fired {} and is now off; SIGUSR1 still saves",
                    triggers == 1 ? "once" : fmt::format("{} times", triggers)),
        "a longer --trigger, or a higher --max-triggers");
    report_passed_over();
    trigger.reset();
  }

  void report_passed_over() const {
    if (!trigger || trigger->passed_over() == 0) return;
    say(fmt::format("long waits that saved nothing, since their stack had just triggered: {}",
                    trigger->passed_over()));
  }

  PipelineOptions pipeline;
  FlightOptions options;
  std::function<void(const SavedWindow&)> on_saved;
  LossLedger losses;
  Collector collector;
  flight::Window window;
  std::optional<Trigger> trigger;

  // These count from the recording's start.
  Nanos last_taken = 0;
  Nanos last_forgetting = 0;
  Nanos next_look = 0;

  std::size_t considered_waits = 0;
  std::optional<std::string> requested;
  unsigned triggers = 0;
  unsigned saves = 0;
  unsigned failed_saves = 0;
  flight::Worker<SavedWindow> saving{"dwell-writer"};
};

FlightRecorder::FlightRecorder(const PipelineOptions& pipeline, const FlightOptions& options,
                               std::function<void(const SavedWindow&)> on_saved) {
  const OutputFile trial(pipeline.output);  // Better to fail now than at the stall of the week.
  impl_ = std::make_unique<Impl>(pipeline, options, std::move(on_saved));
}

FlightRecorder::~FlightRecorder() = default;

Sink& FlightRecorder::sink() { return impl_->collector; }
PipelineTotals FlightRecorder::totals() const { return impl_->collector.totals(); }
std::size_t FlightRecorder::window_bytes() const { return impl_->window.bytes(); }
void FlightRecorder::request_save(std::string reason) { impl_->requested = std::move(reason); }

void FlightRecorder::tick(Nanos now, Previewer& previewer) {
  Impl& self = *impl_;
  if (!self.collector.begun()) return;
  now = self.collector.since_start(now);
  self.keep_window(now);
  if (self.trigger) {
    self.look_for_open_stalls(now, previewer);
    self.consider_gathered();
    self.trigger->advance();
  }
  if (self.saving.done()) self.collect_save();
  if (self.saving.busy()) return;

  if (const auto firing = self.trigger ? self.trigger->fire(now, false) : std::nullopt) {
    self.save_in_flight(previewer, {}, firing);
    self.count_trigger();
  } else if (const std::optional<std::string> reason = std::exchange(self.requested, {})) {
    self.save_in_flight(previewer, *reason, std::nullopt);
  }
}

void FlightRecorder::finish(Nanos ts, const std::string& reason) {
  Impl& self = *impl_;
  DWELL_CHECK(self.collector.begun());
  const Nanos end = self.collector.since_start(ts);
  self.collector.end(ts);
  self.take_chunk(end);
  if (self.saving.busy()) self.collect_save();

  std::optional<Trigger::Firing> firing;
  if (self.trigger) {
    self.trigger->settle();
    firing = self.trigger->fire(end, true);
  }
  // A stall shortly before the end needs no file beside the last one.
  if (firing && firing->window_end < end) {
    self.start_save(firing->window_end, std::nullopt, reason, firing);
    self.collect_save();
    firing.reset();
  }
  if (firing || !reason.empty()) {
    self.start_save(end, std::nullopt, reason, firing);
    self.on_saved(self.saving.take());
  }
  self.report_passed_over();
  if (self.failed_saves > 0) {
    throw Error(fmt::format("{} of {} saves failed", self.failed_saves, self.saves));
  }
}

}  // namespace dwell
