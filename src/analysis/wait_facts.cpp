#include <algorithm>
#include <string>

#include "analysis/places.h"
#include "analysis/tally.h"

namespace dwell {
namespace {

// A place's time is one part of its waits: the sleep, or the time in the run queue after it.
constexpr const char* kFactsQuery = R"(
    SELECT sum(w.weight), sum(w.count), bool_or(w.weight > w.dur),
           max(w.dur - if($3 IN ('runnable', 'throttled'), 0, coalesce(w.runqueue_ns, 0))),
           count(*) FILTER (NOT w.ended), w.syscall, w.lock_id,
           coalesce(l.name, printf('0x%x', l.address)),
           w.waker_kind, w.waker_thread_id, w.waker_path_id,
           sum(if(w.runqueue_ns > w.dur / 2, 0, w.weight))
    FROM waits w LEFT JOIN locks l USING (lock_id)
    WHERE w.path_id IN (SELECT unnest($1::UINTEGER[]))
      AND w.thread_id IN (SELECT unnest($2::UINTEGER[]))
      AND CASE $3 WHEN 'runnable' THEN coalesce(w.runqueue_ns > w.throttled_ns, w.state = $3)
                  WHEN 'throttled' THEN w.throttled_ns > 0 OR w.state = $3
                  ELSE w.state = $3 END
    GROUP BY ALL)";
enum Column : std::uint8_t {
  kWeight,
  kCount,
  kEstimated,
  kLongest,
  kUnended,
  kSyscall,
  kLockId,
  kLockName,
  kWakerKind,
  kWakerThread,
  kWakerPath,
  kMostlyAsleep  // The weight of the waits that were not mostly for a CPU.
};

template <class Id>
std::string list_of(const std::vector<Id>& ids) {
  std::string text;
  for (const Id id : ids) {
    text += (text.empty() ? "" : ",") + std::to_string(static_cast<std::int64_t>(id));
  }
  return "[" + text + "]";
}

void add_call_and_lock(const Result& result, WaitFacts& facts) {
  Tally<std::string_view> syscalls;
  Tally<std::pair<std::int64_t, std::string_view>> locks;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const Nanos weight = result.integer(row, kWeight);
    syscalls[result.text(row, kSyscall)] += weight;
    if (result.is_null(row, kLockId)) continue;
    locks[{result.integer(row, kLockId), result.text(row, kLockName)}] += weight;
  }
  facts.syscall = heaviest_first(syscalls).front().first;
  facts.locks = locks.size();
  if (!locks.empty()) facts.lock = heaviest_first(locks).front().first.second;
}

void add_waker(const Result& result, const Profile& profile, WaitFacts& facts) {
  using Waker = std::pair<std::string_view, NameId>;
  Tally<Waker> wakers;
  std::map<Waker, Tally<ThreadId>> threads;
  double total = 0;
  double known = 0;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const Nanos weight = result.integer(row, kWeight);
    const bool has_waker = !result.is_null(row, kWakerKind);
    total += static_cast<double>(has_waker ? weight : result.integer(row, kMostlyAsleep));
    if (!has_waker) continue;
    known += static_cast<double>(weight);
    Waker waker{result.text(row, kWakerKind), NameId::none};
    const bool by_thread = waker.first == name_of(WakerKind::thread);
    if (by_thread && !result.is_null(row, kWakerThread)) {
      if (!result.is_null(row, kWakerPath)) {
        waker.second = own_function(profile, profile.stack(result.integer(row, kWakerPath)));
      }
      threads[waker][static_cast<ThreadId>(result.integer(row, kWakerThread))] += weight;
    }
    wakers[waker] += weight;
  }
  if (wakers.empty()) return;
  const auto [waker, weight] = heaviest_first(wakers).front();
  std::vector<ThreadId> ids;
  for (const auto& [id, ns] : heaviest_first(threads[waker])) ids.push_back(id);
  facts.waker_kind = waker.first;
  facts.waker_threads = thread_names(profile, ids);
  // A kernel function here would only be the one that does the waking.
  const FrameKind kind = profile.kind(waker.second);
  if (kind == FrameKind::own || kind == FrameKind::runtime) facts.waker_function = waker.second;
  // A wait that was sampled for its time in the run queue has no waker; the others speak for it.
  facts.waker_share =
      static_cast<double>(weight) / std::max(2 * known > total ? known : total, 1.0);
}

}  // namespace

std::optional<WaitFacts> find_wait_facts(const Recording& recording, const Profile& profile,
                                         const Place& place) {
  const Result result = recording.query(
      kFactsQuery,
      {list_of(place.path_ids), list_of(place.threads), std::string(name_of(place.state))});
  if (result.rows() == 0) return std::nullopt;
  WaitFacts facts;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    facts.count += result.real(row, kCount);
    facts.estimated = facts.estimated || result.boolean(row, kEstimated);
    facts.longest = std::max(facts.longest, result.integer(row, kLongest));
    facts.unended += result.integer(row, kUnended);
  }
  // The call, the lock and the waker explain the sleep, not the wait for a CPU that followed it.
  if (!wants_cpu(place.state)) {
    add_call_and_lock(result, facts);
    add_waker(result, profile, facts);
  }
  return facts;
}

}  // namespace dwell
