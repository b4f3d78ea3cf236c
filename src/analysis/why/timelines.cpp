#include "analysis/why/timelines.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "analysis/needs.h"
#include "analysis/why/sites.h"
#include "base/text.h"
#include "model/frame_names.h"
#include "store/each_row.h"

namespace dwell::why {
namespace {

// `waker_kind` counts from 1 in the order of WakerKind; 0 stands for none.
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

// A condition on `ts` and `dur` that holds at least for the rows that touch a window. A join on
// overlap would be slow, so short rows are looked up by the bucket of time in which they begin.
std::string near(std::span<const Window> windows) {
  constexpr int kBucketBits = 18;
  constexpr std::size_t kMostWindows = 2000;
  constexpr Nanos kMostBuckets = 200'000;
  Nanos from = std::numeric_limits<Nanos>::max();
  Nanos to = 0;
  Nanos buckets = 0;
  std::string ranges;
  for (const Window& window : windows) {
    from = std::min(from, window.from);
    to = std::max(to, window.to);
    if (windows.size() > kMostWindows) continue;
    const Nanos first = (window.from >> kBucketBits) - 1;
    const Nanos last = (window.to >> kBucketBits) + 1;
    buckets += last - first;
    ranges += fmt::format("{},{};", first, last);
  }
  std::string condition = fmt::format("ts < {} AND ts > {} - dur", to, from);
  if (ranges.empty() || buckets > std::min(kMostBuckets, (to - from) >> kBucketBits >> 1)) {
    return condition;
  }
  ranges.pop_back();
  return fmt::format(
      "{0} AND (dur >> {1} > 0 OR ts >> {1} IN (SELECT unnest(range(edges[1], edges[2])) FROM "
      "(SELECT split(unnest(split('{2}', ';')), ',')::BIGINT[] AS edges)))",
      condition, kBucketBits, ranges);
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

CpuTimeline& Timelines::cpu(std::int64_t given) {
  const auto number = static_cast<std::uint16_t>(given);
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
  const Result locks = recording.query(
      "SELECT lock_id, replace(name, '(anonymous namespace)::', '') FROM locks WHERE name IS NOT "
      "NULL");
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

// Vectors that grew to millions of items would touch twice the memory.
void Timelines::make_room_for_trace(const Recording& recording) {
  const Result rows = recording.query(
      "SELECT thread_id, cpu, sum(spans) FROM (SELECT thread_id, cpu, count(*) AS spans FROM "
      "span_rows GROUP BY ALL) "
      "GROUP BY GROUPING SETS (thread_id, cpu)");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (rows.is_null(row, 0)) {
      cpu(rows.integer(row, 1)).running.reserve(rows.integer(row, 2) / 2);
    } else if (Timeline* owner = thread(rows.integer(row, 0))) {
      owner->spans.reserve(rows.integer(row, 2));
    }
  }
}

void Timelines::load_trace(const Recording& recording, std::span<const Window> windows) {
  make_room_for_trace(recording);
  const std::string condition = " WHERE " + near(windows);
  for_each_row(recording,
               "SELECT thread_id, ts, ts + dur, cpu, enum_code(state), enum_code(waker_kind), "
               "waker_thread_id FROM span_rows" +
                   condition,
               [&](const Result& rows, std::size_t row) {
                 if (Timeline* owner = thread(rows.integer(row, 0))) add_span(*owner, rows, row);
               });
  for_each_row(recording, "SELECT cpu, ts, ts + dur FROM idle_rows" + condition,
               [&](const Result& rows, std::size_t row) {
                 cpu(rows.integer(row, 0)).idle.add({rows.integer(row, 1), rows.integer(row, 2)});
               });
}

void Timelines::add_span(Timeline& owner, const Result& rows, std::size_t row) {
  Span span{.ts = rows.integer(row, 1),
            .end = rows.integer(row, 2),
            .cpu = static_cast<std::uint16_t>(rows.integer(row, 3)),
            .state = static_cast<State>(rows.integer(row, 4) % kStates.size())};
  const bool woken = span.state > State::throttled && !rows.is_null(row, 5);
  const bool by_thread = woken && !rows.is_null(row, 6);
  if (by_thread) span.waker = static_cast<ThreadId>(rows.integer(row, 6));
  span.cause =
      cause_of(span.state, woken ? rows.integer(row, 5) + 1 : 0, by_thread, span.end < owner.end);
  owner.spans.add(span);
  CpuTimeline& where = cpu(span.cpu);
  if (span.state == State::running) where.running.add({span.ts, span.end, &owner});
}

}  // namespace dwell::why
