#include "analysis/locks.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/clipping.h"
#include "analysis/pasted.h"
#include "base/error.h"

namespace dwell {
namespace {

constexpr std::size_t kMostPlaces = 10;

using LockKey = std::pair<std::optional<std::int64_t>, std::string>;  // Its id and kind.

struct Stacks {
  std::vector<Profile::Row> waiters;
  std::vector<Profile::Row> releasers;
};

std::map<LockKey, Stacks> stacks_of_listed(const Recording& recording, const Profile& profile) {
  const Result rows = recording.query(R"(
      SELECT lock_id, kind, grouping(path_id) = 1 AS releases,
             coalesce(path_id, waker_path_id) AS path, coalesce(thread_id, waker_thread_id) AS thread,
             sum(weight)
      FROM lock_waits wait
      SEMI JOIN listed_locks listed
        ON listed.lock_id IS NOT DISTINCT FROM wait.lock_id AND listed.kind = wait.kind
      GROUP BY lock_id, kind,
               GROUPING SETS ((path_id, thread_id), (waker_path_id, waker_thread_id))
      HAVING path IS NOT NULL AND thread IS NOT NULL)");
  std::map<LockKey, Stacks> stacks;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    Stacks& lock = stacks[{integer_if_any(rows, row, 0), std::string(rows.text(row, 1))}];
    (rows.boolean(row, 2) ? lock.releasers : lock.waiters)
        .push_back({.stack = profile.stack(rows.integer(row, 3)),
                    .path_id = rows.integer(row, 3),
                    .thread = static_cast<ThreadId>(rows.integer(row, 4)),
                    .state = State::sleeping,
                    .ns = rows.integer(row, 5)});
  }
  return stacks;
}

Nanos short_waits(const Recording& recording, const Selection& selection,
                  const std::string& chosen) {
  if (!selection.min_wait) return 0;
  return recording
      .query(fmt::format("SELECT sum(weight * part)::BIGINT FROM {} WHERE state = 'sleeping' AND "
                         "lock_id IS NOT NULL AND {} AND dur < {}",
                         rows_with_parts("all_waits", selection), chosen, *selection.min_wait))
      .integer(0, 0);
}

}  // namespace

std::string choose_locks(const Recording& recording, const std::optional<std::string>& name) {
  if (!name) return "true";
  recording.query(R"(
      CREATE TABLE chosen_locks AS
      SELECT lock_id FROM locks, (VALUES (name), (split_part(name, '+0x', 1))) spellings(spelling)
      WHERE lower($1) = printf('0x%x', address) OR ends_with('::' || spelling, '::' || $1))",
                  {*name});
  if (recording.query("FROM chosen_locks LIMIT 1").rows() == 0) {
    throw Error(fmt::format("--lock: {} has no futex named '{}'", recording.path(), *name),
                "a name or an address as in: dwell locks " + file_word(recording.path()));
  }
  return "lock_id IN (SELECT lock_id FROM chosen_locks)";
}

LockReport find_locks(const Recording& recording, const Selection& selection,
                      const Profile& profile, const std::string& chosen, std::size_t most) {
  recording.query(fmt::format(R"(
      CREATE TABLE listed_locks AS
      SELECT *, count(*) OVER whole AS group_locks, sum(ns) OVER whole AS group_ns
      FROM lock_totals WHERE {}
      WINDOW whole AS (PARTITION BY kind = 'lock', kind = 'other')
      QUALIFY row_number() OVER (PARTITION BY kind = 'lock', kind = 'other'
                                 ORDER BY ns DESC, lock_id, kind) <= {})",
                              chosen, most));
  std::map<LockKey, Stacks> stacks = stacks_of_listed(recording, profile);
  const Result rows = recording.query(
      fmt::format("SELECT lock_id, kind, name, pid, threads, unended, group_locks, group_ns, {} "
                  "FROM listed_locks ORDER BY ns DESC, lock_id, kind",
                  Spread::kColumns));
  LockReport report{.short_waits = short_waits(recording, selection, chosen)};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const std::optional<std::int64_t> id = integer_if_any(rows, row, 0);
    const std::string kind(rows.text(row, 1));
    const Stacks& own = stacks[{id, kind}];
    LockGroup& group = kind == "lock"    ? report.contended
                       : kind == "other" ? report.other
                                         : report.for_work;
    group.locks = rows.integer(row, 6);
    group.ns = rows.integer(row, 7);
    group.heaviest.push_back({
        .id = id,
        .kind = kind,
        .name = std::string(rows.text(row, 2)),
        .pid = integer_if_any(rows, row, 3),
        .threads = rows.integer(row, 4),
        .unended = rows.integer(row, 5),
        .waits = Spread::of(rows, row),
        .waiters = find_places(profile, own.waiters, kMostPlaces).waiting,
        .releasers = find_places(profile, own.releasers, kMostPlaces).waiting,
    });
  }
  return report;
}

}  // namespace dwell
