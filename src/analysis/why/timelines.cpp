#include "analysis/why/timelines.h"

#include <fmt/core.h>

#include <functional>
#include <map>
#include <set>

#include "analysis/needs.h"
#include "analysis/why/sites.h"
#include "base/text.h"
#include "model/frame_names.h"

namespace dwell::why {
namespace {

// Both enumerations are in the order of the file's; 0 stands for no waker.
Cause cause_of(State state, std::int64_t waker_kind, bool waker_is_recorded, bool ended) {
  if (state == State::running) return Cause::code;
  if (state == State::runnable) return Cause::cpu;
  if (state == State::throttled) return Cause::throttling;
  if (state == State::unknown) return Cause::lost;
  const auto is = [&](WakerKind kind) { return waker_kind == raw(kind) + 1; };
  // A packet over loopback wakes its receiver from within the sender's call.
  if (waker_is_recorded && (is(WakerKind::thread) || is(WakerKind::network))) return Cause::waker;
  if (is(WakerKind::network)) return Cause::network;
  if (is(WakerKind::disk) || state == State::iowait) return Cause::disk;
  if (is(WakerKind::timer)) return Cause::timer;
  if (is(WakerKind::irq)) return Cause::interrupt;
  if (is(WakerKind::thread)) return Cause::outside;
  return ended ? Cause::no_waker : Cause::open;
}

enum class Likeness : std::uint8_t { sampled_same_waker, sampled, same_waker };

std::uint64_t key_of(const Span& first, Likeness likeness) {
  const bool by_waker = likeness != Likeness::sampled && first.cause == Cause::waker;
  return std::uint64_t{by_waker ? raw(first.waker) : 0} << 32 | raw(likeness) << 16 |
         raw(first.state) << 8 | raw(first.cause);
}

void index_by_likeness(Timeline& thread, const Wait& wait) {
  const auto add = [&](Likeness likeness) {
    thread.waits_by_likeness[key_of(wait.sleep, likeness)].add(wait);
  };
  add(wait.is_sampled() ? Likeness::sampled_same_waker : Likeness::same_waker);
  if (wait.is_sampled()) add(Likeness::sampled);
}

// A condition on `ts` and `dur` that holds at least for the rows that touch a window.
std::string near(std::span<const Window> windows) {
  constexpr int kBucketBits = 18;
  constexpr std::size_t kMostBuckets = 8192;
  Nanos from = std::numeric_limits<Nanos>::max();
  Nanos to = 0;
  std::set<Nanos> buckets;
  for (const Window& window : windows) {
    from = std::min(from, window.from);
    to = std::max(to, window.to);
    for (Nanos bucket = (window.from >> kBucketBits) - 1;
         bucket <= window.to >> kBucketBits && buckets.size() <= kMostBuckets; ++bucket) {
      buckets.insert(bucket);
    }
  }
  std::string range = fmt::format("ts < {} AND ts + dur > {}", to, from);
  if (buckets.empty() || buckets.size() > kMostBuckets) return range;
  std::string list;
  for (const Nanos bucket : buckets) list += std::to_string(bucket) + ",";
  return fmt::format("{0} AND (dur >> {1} > 0 OR ts >> {1} IN (SELECT unnest([{2}]::BIGINT[])))",
                     range, kBucketBits, list);
}

// Passes on rows of two times and a third integer as they are read.
class RowReader : public ResultSink {
 public:
  using Receiver = std::function<void(Nanos ts, Nanos end, std::uint64_t rest)>;
  explicit RowReader(Receiver receive) : receive_(std::move(receive)) {}

  void begin(const Result& /*columns*/) override {}
  void add(const Result& rows) override {
    for (std::size_t row = 0, count = rows.rows(); row < count; ++row) {
      receive_(rows.integer(row, 0), rows.integer(row, 1), rows.integer(row, 2));
    }
  }
  void end() override {}

 private:
  Receiver receive_;
};

std::uint64_t take_bits(std::uint64_t& word, int count) {
  const std::uint64_t bits = word & ((std::uint64_t{1} << count) - 1);
  word >>= count;
  return bits;
}

}  // namespace

// Every long wait has a stack, so one without is most like the short ones that were sampled.
const Wait* Timeline::wait_like(const Span& first) const {
  for (const Likeness likeness :
       {Likeness::sampled_same_waker, Likeness::sampled, Likeness::same_waker}) {
    const auto found = waits_by_likeness.find(key_of(first, likeness));
    if (found != waits_by_likeness.end()) return found->second.nearest(first.ts);
  }
  return nullptr;
}

Timelines::Timelines(const Recording& recording, Profile& profile, std::span<const Window> windows)
    : traced_(is_trace(recording)) {
  const auto number = [&](const std::string& key) {
    return parse_integer<Nanos>(recording.meta(key).value_or("")).value_or(0);
  };
  if (const Nanos frequency = number("frequency"); frequency > 0) period_ = kSecond / frequency;
  period_ = std::max(period_, number("widest_period_ns"));
  if (number("min_wait_ns") > 0) silence_ = Cause::short_waits;
  load_threads(recording, profile);
  load_waits(recording, profile);
  load_samples(recording, profile);
  if (traced_) load_trace(recording, windows);
  for (auto& [id, timeline] : threads_) timeline.spans.sort();
  for (CpuTimeline& timeline : cpus_) {
    timeline.running.sort();
    timeline.idle.sort();
  }
}

const Timeline* Timelines::find(ThreadId id) const {
  const auto found = threads_.find(id);
  return found != threads_.end() ? &found->second : nullptr;
}

Timeline* Timelines::thread(std::int64_t id) {
  const auto found = threads_.find(static_cast<ThreadId>(id));
  return found != threads_.end() ? &found->second : nullptr;
}

const CpuTimeline& Timelines::on_cpu(std::uint16_t number) const { return cpus_.at(number); }

CpuTimeline& Timelines::cpu(std::size_t number) {
  if (number >= cpus_.size()) cpus_.resize(number + 1);
  return cpus_[number];
}

// Chains through the numbered threads of a large pool would nearly all be distinct.
void Timelines::load_threads(const Recording& recording, Profile& profile) {
  constexpr std::size_t kLargestPoolByName = 8;
  const Result rows = recording.query("SELECT thread_id, start_ts, end_ts FROM all_threads");
  std::map<std::string, std::set<NameId>, std::less<>> pools;
  const auto name_of_thread = [&](ThreadId id) { return profile.text(profile.thread(id).name); };
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const auto id = static_cast<ThreadId>(rows.integer(row, 0));
    threads_[id] = {.id = id, .start = rows.integer(row, 1), .end = rows.integer(row, 2)};
    pools[std::string(stem_of(name_of_thread(id)))].insert(profile.thread(id).name);
  }
  std::map<std::string, FrameId> markers;
  const auto marker = [&](const std::string& text) {
    return markers.contains(text) ? markers[text] : markers[text] = profile.add_marker(text);
  };
  for (auto& [id, timeline] : threads_) {
    const std::string name = name_of_thread(id);
    const std::string stem(stem_of(name));
    timeline.name = marker(name);
    timeline.label = pools[stem].size() > kLargestPoolByName ? marker(stem + "*") : timeline.name;
  }
}

void Timelines::load_waits(const Recording& recording, Profile& profile) {
  std::unordered_map<std::int64_t, NameId> lock_names;
  const Result locks = recording.query("SELECT lock_id, name FROM locks WHERE name IS NOT NULL");
  for (std::size_t row = 0; row < locks.rows(); ++row) {
    lock_names[locks.integer(row, 0)] = profile.frame(profile.add_marker(locks.text(row, 1))).name;
  }
  const Result rows = recording.query(R"(
      SELECT thread_id, ts, ts + dur, ts + greatest(dur - coalesce(runqueue_ns, 0), 0) AS woken,
             least(woken + throttled_ns, ts + dur), weight / dur, path_id, state,
             list_position(['thread', 'timer', 'disk', 'network', 'irq'], waker_kind),
             nullif(waker_thread_id, thread_id), ended, coalesce(lock_id, -1)
      FROM wait_rows WHERE dur > 0 AND weight > 0 ORDER BY ts)");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    Timeline* waiter = thread(rows.integer(row, 0));
    if (waiter == nullptr) continue;
    const State state = state_named(rows.text(row, 7)).value_or(State::unknown);
    const auto lock = lock_names.find(rows.integer(row, 11));
    const Wait wait{.ts = rows.integer(row, 1),
                    .end = rows.integer(row, 2),
                    .sleep = {.ts = rows.integer(row, 1),
                              .end = rows.integer(row, 3),
                              .waker = static_cast<ThreadId>(rows.integer(row, 9)),
                              .state = state,
                              .cause = cause_of(state, rows.integer(row, 8), !rows.is_null(row, 9),
                                                rows.boolean(row, 10))},
                    .released = rows.integer(row, 4),
                    .count = rows.real(row, 5),
                    .path = static_cast<std::uint32_t>(rows.integer(row, 6)),
                    .lock = lock != lock_names.end() ? lock->second : NameId::none};
    waiter->waits.add(wait);
    if (traced_) index_by_likeness(*waiter, wait);
    if (traced_ || wait.is_sampled()) continue;
    for (const Span& span : {wait.sleep, wait.throttled(), wait.runnable()}) {
      if (span.end > span.ts) waiter->spans.add(span);
    }
  }
}

// One path speaks for all that have the same functions.
void Timelines::load_samples(const Recording& recording, const Profile& profile) {
  const Result rows = recording.query(R"(
      SELECT thread_id, ts, ts + 1, weight, first_path, state = 'running'
      FROM sample_rows
      JOIN (SELECT path_id, min(path_id) OVER (PARTITION BY stack_id) AS first_path FROM all_paths)
        USING (path_id)
      WHERE event = 'wall' AND weight > 0 ORDER BY ts, thread_id)");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    Timeline* owner = thread(rows.integer(row, 0));
    Sample sample{rows.integer(row, 1), rows.integer(row, 2), rows.integer(row, 3), owner,
                  static_cast<std::uint32_t>(rows.integer(row, 4))};
    const std::string& root = profile.text(profile.frame(profile.stack(sample.path)[0]).name);
    if (root == frame_names::kLost || !rows.boolean(row, 5)) {
      sample.cause = root == frame_names::kShortWaits ? Cause::short_waits : Cause::lost;
    }
    if (owner == nullptr || (traced_ && sample.cause != Cause::code)) continue;
    owner->samples.add(sample);
    if (!traced_ && sample.cause == Cause::code) cpu_samples_.add(sample);
  }
}

// Reading a cell costs more than DuckDB's work on a row, so the small columns travel as one.
void Timelines::load_trace(const Recording& recording, std::span<const Window> windows) {
  constexpr int kEnumBits = 3;
  constexpr int kCpuBits = 13;
  constexpr int kThreadBits = 22;
  RowReader spans([&](Nanos ts, Nanos end, std::uint64_t rest) {
    const auto state = static_cast<State>(take_bits(rest, kEnumBits));
    const auto kind = static_cast<std::int64_t>(take_bits(rest, kEnumBits));
    const auto number = static_cast<std::uint16_t>(take_bits(rest, kCpuBits));
    const std::uint64_t waker = take_bits(rest, kThreadBits);
    Timeline* owner = thread(static_cast<std::int64_t>(rest));
    if (owner == nullptr) return;
    owner->spans.add({ts, end, static_cast<ThreadId>(waker - 1), number, state,
                      cause_of(state, kind, waker != 0, end < owner->end)});
    CpuTimeline& where = cpu(number);
    if (state == State::running) where.running.add({ts, end, owner});
  });
  const auto unit = [](int bits) { return std::int64_t{1} << bits; };
  const std::string condition = near(windows);
  recording.stream(
      fmt::format(
          "SELECT ts, ts + dur, enum_code(state) + {} * coalesce(enum_code(waker_kind) + 1, 0)"
          " + {} * cpu::BIGINT + {} * coalesce(waker_thread_id::BIGINT + 1, 0)"
          " + {} * thread_id::BIGINT FROM span_rows WHERE {}",
          unit(kEnumBits), unit(2 * kEnumBits), unit(2 * kEnumBits + kCpuBits),
          unit(2 * kEnumBits + kCpuBits + kThreadBits), condition),
      spans);
  RowReader gaps([&](Nanos ts, Nanos end, std::uint64_t number) {
    cpu(number).idle.add({ts, end});
  });
  recording.stream("SELECT ts, ts + dur, cpu FROM idle_rows WHERE " + condition, gaps);
}

}  // namespace dwell::why
