#include "upload/from_recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/ids.h"
#include "base/text.h"
#include "model/events.h"
#include "store/each_row.h"
#include "upload/source_digest.h"
#include "upload/tally.h"
#include "upload/wait_habits.h"

namespace dwell::upload {
namespace {

constexpr std::size_t kMostLongWaits = 20'000;

// A thread's program is named after its process's main thread, which Linux cuts to 15 bytes.
constexpr const char* kPrograms = R"(
    WITH named AS (
      SELECT t.thread_id, coalesce(main.name, t.name) AS name
      FROM all_threads t ASOF LEFT JOIN (FROM all_threads WHERE tid = pid AND pid <> 0) main
        ON main.pid = t.pid AND main.start_ts <= t.start_ts),
    files AS (
      SELECT left(parse_filename(path), 15) AS name, min(parse_filename(path)) AS file,
             min(build_id) AS build_id
      FROM modules WHERE NOT starts_with(path, '[') GROUP BY 1 HAVING count(*) = 1)
    SELECT thread_id, coalesce(file, name), build_id FROM named LEFT JOIN files USING (name))";

// The addresses of other formats, and of binaries that an import did not find, may be offsets in
// the file, by which the server would find the wrong names.
constexpr const char* kUnnamedFrames = R"(
    SELECT name, min(build_id) FROM all_frames JOIN locations USING (location_id)
    JOIN modules USING (module_id)
    WHERE contains(name, '+0x') AND regexp_full_match(build_id, '[0-9a-f]{2,128}')
      AND 'file_offsets.' || build_id NOT IN (SELECT key FROM meta)
      AND NOT EXISTS (FROM meta WHERE key = 'source_format' AND value <> 'perf.data')
    GROUP BY name HAVING count(DISTINCT build_id) = 1)";

constexpr const char* kMaybeForWork = R"(
    SELECT thread_id, stack_id, ts, dur - coalesce(runqueue_ns, 0), count,
           ended AND ts > start_ts
    FROM all_waits JOIN all_threads USING (thread_id)
    WHERE state = 'sleeping' AND stack_id IN (
      SELECT stack_id FROM wait_kinds JOIN all_stacks USING (stack_id)
      WHERE kind IN ('condition', 'poll') AND NOT ends_with(frames[1], '_[k]'))
    ORDER BY ts + dur, thread_id)";

WakerKind waker_named(std::string_view name) {
  for (const WakerKind kind :
       {WakerKind::thread, WakerKind::timer, WakerKind::disk, WakerKind::network}) {
    if (name == name_of(kind)) return kind;
  }
  return WakerKind::irq;
}

class Converter {
 public:
  Converter(const Recording& recording, const PushOptions& options)
      : recording_(recording), options_(options) {}

  Upload convert() {
    describe();
    upload_.source = source_digest(recording_, options_);
    read_programs();
    read_stacks();
    for (const PushedEvent& event : options_.events) add(event);
    const Result losses = recording_.query(
        "SELECT cause, count FROM losses WHERE count BETWEEN 1 AND 1e18 ORDER BY 1");
    for (std::size_t row = 0; row < losses.rows(); ++row) {
      upload_.losses.push_back(
          {std::string(losses.text(row, 0)), static_cast<std::uint64_t>(losses.integer(row, 1))});
    }
    limit_long_waits(upload_, kMostLongWaits);
    table_.complete(upload_);
    return std::move(upload_);
  }

 private:
  void describe() {
    upload_.labels = options_.labels;
    upload_.labels.emplace(kHostLabel, recording_.meta("hostname").value_or("unknown"));
    if (const auto kernel = recording_.meta("kernel"))
      upload_.labels.emplace(kKernelLabel, *kernel);
    upload_.dur = std::clamp<Nanos>(options_.to - options_.from, 0, kLargestTime);
    const auto start = parse_integer<Nanos>(recording_.meta("start_realtime_ns").value_or(""));
    if (start > 0 && start < kLargestTime - options_.to) upload_.start = *start + options_.from;
  }

  void read_programs() {
    const Result rows = recording_.query(kPrograms);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      Labels labels;
      for (const auto& [key, column] : {std::pair(kExecutableLabel, 1), {kBuildIdLabel, 2}}) {
        const std::string_view value = rows.text(row, column).substr(0, 255);
        if (!value.empty() && !options_.labels.contains(key)) labels.emplace(key, value);
      }
      program_of_[rows.integer(row, 0)] = &*programs_.insert(std::move(labels)).first;
    }
  }

  void read_stacks() {
    std::map<std::string, std::string, std::less<>> build_ids;
    const Result unnamed = recording_.query(kUnnamedFrames);
    for (std::size_t row = 0; row < unnamed.rows(); ++row) {
      build_ids.emplace(unnamed.text(row, 0), unnamed.text(row, 1));
    }
    const auto take = [&](const Result& rows, std::size_t row) {
      Stack stack;
      for (const std::string_view name : rows.texts(row, 1)) {
        const auto found = build_ids.find(name);
        stack.push_back(table_.number_of(
            frame_named(std::string(name), found != build_ids.end() ? found->second : "")));
      }
      stack_of_[rows.integer(row, 0)] = table_.number_of(stack);
    };
    for_each_row(recording_, "SELECT stack_id, frames FROM stacks ORDER BY 1", take);
    // A kernel thread has nothing but work to wait for.
    const Result idle = recording_.query(
        "SELECT stack_id FROM wait_kinds JOIN all_stacks USING (stack_id) "
        "WHERE for_work OR (syscall IS NULL AND ends_with(frames[1], '_[k]'))");
    for (std::size_t row = 0; row < idle.rows(); ++row) for_work_.insert(idle.integer(row, 0));
  }

  void add(const PushedEvent& event) {
    std::map<const Labels*, SumTally> tallies;
    const auto take = [&](const Result& rows, std::size_t row) {
      const State state = state_named(rows.text(row, 2)).value_or(State::unknown);
      const SumTally::Place place{
          stack_of_[rows.integer(row, 1)], state,
          state == State::sleeping && for_work_.contains(rows.integer(row, 1))};
      SumTally& tally = tallies[program_of_[rows.integer(row, 0)]];
      const std::int64_t weight = rows.integer(row, 3);
      if (rows.is_null(row, 5)) return tally.add(place, weight);
      const Nanos part = std::max<Nanos>(rows.integer(row, 4), 1);
      tally.add_waits(place, state <= State::throttled ? part : rows.integer(row, 5), weight,
                      static_cast<double>(weight) / static_cast<double>(part));
    };
    for_each_row(recording_,
                 "SELECT thread_id, stack_id, state, weight, dur, wait_dur FROM samples WHERE " +
                     event.condition,
                 take);
    std::map<const Labels*, std::vector<LongWait>> waits;
    if (event.name == kWallEvent) waits = long_waits();
    for (const Labels& program : programs_) {
      if (!tallies.contains(&program)) continue;
      // A profile without times counts as a second, so that a difference is one for each file.
      upload_.series.push_back({program, event.name, event.unit,
                                upload_.dur > 0 ? upload_.dur : kSecond, tallies[&program].sums(),
                                std::move(waits[&program])});
    }
  }

  // The threads and starts of the stalls among the waits that may be for work. It goes by all
  // waits, since a selection may leave out the short ones.
  std::set<std::pair<std::int64_t, Nanos>> stalls_where_idle() const {
    std::set<std::pair<std::int64_t, Nanos>> stalls;
    WaitHabits habits;
    const auto take = [&](const Result& rows, std::size_t row) {
      const std::int64_t stack = rows.integer(row, 1);
      const Nanos ts = rows.integer(row, 2), slept = rows.integer(row, 3);
      if (rows.boolean(row, 5) && WaitHabits::is_short(slept, options_.keep_over))
        habits.add_short(stack, ts, rows.real(row, 4));
      if (slept >= options_.keep_over && habits.add_long(stack, ts, slept))
        stalls.emplace(rows.integer(row, 0), ts);
    };
    for_each_row(recording_, kMaybeForWork, take);
    return stalls;
  }

  std::map<const Labels*, std::vector<LongWait>> long_waits() {
    const auto stalls = stalls_where_idle();
    const Result rows = recording_.query(
        R"(SELECT w.thread_id, ts, dur, ended, state, t.pid, t.tid, t.name, syscall, stack_id,
                  waker_kind, waker.tid, waker.name, waker_stack_id, coalesce(runqueue_ns, 0)
           FROM waits w JOIN all_threads t USING (thread_id)
           LEFT JOIN all_threads waker ON waker.thread_id = waker_thread_id
           WHERE dur >= $1 ORDER BY ts, w.thread_id)",
        {options_.keep_over});
    std::map<const Labels*, std::vector<LongWait>> waits;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const auto number = [&](std::size_t column) { return rows.integer(row, column); };
      const auto text = [&](std::size_t column) { return std::string(rows.text(row, column)); };
      LongWait wait{.ts = upload_.start + std::max<Nanos>(number(1) - options_.from, 0),
                    .dur = number(2),
                    .ended = rows.boolean(row, 3),
                    .state = state_named(text(4)).value_or(State::unknown),
                    .pid = static_cast<std::int32_t>(number(5)),
                    .tid = static_cast<std::int32_t>(number(6)),
                    .thread = text(7),
                    .syscall = text(8),
                    .stack = stack_of_[number(9)],
                    .waker_tid = static_cast<std::int32_t>(number(11)),
                    .waker_thread = text(12)};
      if (!text(10).empty()) wait.waker_kind = waker_named(text(10));
      if (!rows.is_null(row, 13)) wait.waker_stack = stack_of_[number(13)];
      wait.maybe_idle = wait.state == State::sleeping && stalls.contains({number(0), number(1)});
      if (wait.state == State::sleeping && for_work_.contains(number(9)) && !wait.maybe_idle) {
        if (number(14) < std::max<Nanos>(options_.keep_over, 1)) continue;
        keep_only_queueing(wait, number(14), State::runnable);
      }
      wait.id = raw(hash_of(std::array{Hash{upload_.start}, Hash{upload_.dur}, Hash{number(0)},
                                       Hash{wait.ts}, Hash{wait.dur}}));
      waits[program_of_[number(0)]].push_back(std::move(wait));
    }
    return waits;
  }

  const Recording& recording_;
  const PushOptions& options_;
  Upload upload_;
  StackTable table_;
  std::set<Labels> programs_;
  // By the recording's ids.
  std::unordered_map<std::int64_t, const Labels*> program_of_;
  std::unordered_map<std::int64_t, std::uint32_t> stack_of_;
  std::set<std::int64_t> for_work_;
};

}  // namespace

Upload upload_of(const Recording& recording, const PushOptions& options) {
  return Converter(recording, options).convert();
}

}  // namespace dwell::upload
