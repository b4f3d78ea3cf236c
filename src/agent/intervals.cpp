#include "agent/intervals.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "record/recorder.h"

namespace dwell::agent {
namespace {

// The last rows of a thread, and the end of a wait, come within this time.
constexpr Nanos kGrace = 30 * kSecond;

}  // namespace

Intervals::Intervals(IntervalOptions options, Programs& programs, LossLedger& losses,
                     std::function<void(Tid, Nanos)> excuse)
    : options_(std::move(options)),
      programs_(programs),
      losses_(losses),
      excuse_(std::move(excuse)),
      stacks_(std::in_place, PipelineOptions(), losses) {}

std::uint64_t Intervals::wait_id(Tid tid, Nanos ts) const {
  using upload::Hash;
  return raw(
      upload::hash_of(std::array{upload::hash_of(options_.origin), Hash{raw(tid)}, Hash{ts}}));
}

Intervals::Book& Intervals::book_of(const Life& life, Nanos from, Nanos to) {
  upload::Labels labels = programs_.labels_of(life.row.pid, start_ + to, life.row.name);
  std::erase_if(labels, [&](const auto& label) { return options_.labels.contains(label.first); });
  const auto [entry, is_new] = books_.try_emplace(labels, Book{upload_.series.size()});
  if (is_new) upload_.series.push_back({std::move(labels)});
  Book& book = entry->second;
  book.first = std::min(book.first, from);
  book.last = std::max(book.last, to);
  return book;
}

void Intervals::add(Chunk chunk) {
  for (const ThreadRow& row : chunk.threads) lives_[row.id].row = row;
  for (const ThreadId id : chunk.ended_threads) lives_[id].ended = true;
  const Batch batch = stacks_->name(std::move(chunk));
  for (const SampleRow& row : batch.samples) {
    book_of(lives_[row.thread], row.ts, row.ts)
        .tally.add({stacks_->stack_of(row.path), row.state}, row.weight);
  }
  for (const WaitRow& row : batch.waits) add_wait(row, false);
  limit_long_waits(upload_, options_.most_long_waits);
}

void Intervals::add_open(Chunk preview) {
  const Nanos least = std::min(options_.keep_over, kSecond);
  preview.samples.clear();
  // A shorter one is left to the sampling at its end. Some have ended since they were seen.
  std::erase_if(preview.waits, [&](const Chunk::Wait& wait) {
    return wait.row.ended || wait.row.dur < least ||
           lives_[wait.row.thread].last_wait_end > wait.row.ts;
  });
  for (const WaitRow& row : stacks_->name(std::move(preview)).waits) add_wait(row, true);
  limit_long_waits(upload_, options_.most_long_waits);
}

void Intervals::add_wait(const WaitRow& row, bool is_preview) {
  Life& life = lives_[row.thread];
  const Nanos end = row.ts + row.dur;
  const auto earlier = std::ranges::find_if(
      life.open, [&](const OpenWait& open) { return row.ts < open.until && open.ts < end; });
  const bool goes_on = earlier != life.open.end();
  const OpenWait report{
      row.ts, end, goes_on ? earlier->id : wait_id(life.row.tid, row.ts),
      goes_on && earlier->is_stall.has_value() ? earlier->is_stall : judge(row, life)};
  Book& book = book_of(life, row.ts, end);
  add_time(row, goes_on ? &*earlier : nullptr, is_preview, book);
  if (row.dur >= options_.keep_over) add_long_wait(row, life, report, book);
  if (goes_on) life.open.erase(earlier);
  if (is_preview) life.open.push_back(report);
  if (!is_preview) life.last_wait_end = std::max(life.last_wait_end, end);
}

// Whether a wait that may be for work is a stall. Empty for other waits, and while it is short.
std::optional<bool> Intervals::judge(const WaitRow& row, const Life& life) {
  if (stacks_->for_work(row) != ForWork::maybe) return std::nullopt;
  const std::uint64_t stack = stacks_->identity_of(row.path);
  const Nanos slept = row.dur - row.runqueue_ns.value_or(0);
  if (slept >= options_.keep_over) return habits_.add_long(stack, row.ts, slept);
  const bool is_whole = row.ended && row.ts > life.row.start_ts;
  if (is_whole && row.dur > 0 && upload::WaitHabits::is_short(slept, options_.keep_over)) {
    habits_.add_short(stack, row.ts,
                      static_cast<double>(row.weight) / static_cast<double>(row.dur));
  }
  return std::nullopt;
}

// If the wait was sampled, what is left of it stands for as many others as the whole would.
void Intervals::add_time(const WaitRow& row, const OpenWait* earlier, bool is_preview, Book& book) {
  const std::uint32_t stack = stacks_->stack_of(row.path);
  const double count = static_cast<double>(row.weight) / static_cast<double>(row.dur);
  const Nanos uploaded =
      earlier != nullptr ? std::clamp<Nanos>(earlier->until - row.ts, 0, row.dur) : 0;
  const auto weight_before = [&](Nanos edge) {
    return static_cast<Nanos>(static_cast<__int128>(row.weight) * std::max(edge, uploaded) /
                              row.dur);
  };
  const upload::SumTally::Place place{stack, row.state, stacks_->for_work(row) != ForWork::no};
  // A preemption is all queueing, and so is a wait whose wake-up came as it began.
  const Nanos woken = row.dur - row.runqueue_ns.value_or(row.throttled_ns);
  const Nanos released = woken + row.throttled_ns;
  const bool slept = row.state > State::throttled && woken > 0;
  const Nanos own_end = slept ? woken : row.dur;
  const upload::SumTally::Place own =
      slept ? place
            : upload::SumTally::Place{
                  stack, 2 * row.throttled_ns > row.dur || row.state == State::throttled
                             ? State::throttled
                             : State::runnable};
  const Nanos moved =
      earlier != nullptr
          ? static_cast<Nanos>(count * static_cast<double>(std::min(uploaded, own_end)))
          : 0;
  book.tally.add_waits(own, row.dur, weight_before(own_end) - weight_before(0) + moved, count);
  if (earlier != nullptr) book.tally.add_waits(own, earlier->until - earlier->ts, -moved, -count);
  if (!slept) return;
  for (const auto& [state, from, to] :
       {std::tuple(State::throttled, woken, released), {State::runnable, released, row.dur}}) {
    if (to <= from) continue;
    book.tally.add_waits({stack, state}, to - from, weight_before(to) - weight_before(from),
                         is_preview ? 0 : count);
  }
}

void Intervals::add_long_wait(const WaitRow& row, const Life& life, const OpenWait& report,
                              Book& book) {
  upload::LongWait wait{.id = report.id,
                        .ts = row.ts,
                        .dur = row.dur,
                        .ended = row.ended,
                        .state = row.state,
                        .pid = raw(life.row.pid),
                        .tid = raw(life.row.tid),
                        .thread = life.row.name,
                        .syscall = row.syscall.value_or(""),
                        .stack = stacks_->stack_of(row.path),
                        .waker_kind = row.waker_kind,
                        .maybe_idle = report.is_stall.value_or(false)};
  if (const ForWork for_work = stacks_->for_work(row);
      for_work != ForWork::no && !wait.maybe_idle) {
    static_assert(kExcusedFor <= upload::WaitHabits::kLongMemory);
    if (for_work == ForWork::always ||
        habits_.is_idle(stacks_->identity_of(row.path), report.until))
      excuse_(life.row.tid, start_ + row.ts);
    const Nanos queued = row.runqueue_ns.value_or(0);
    if (queued < options_.keep_over) return;
    keep_only_queueing(wait, queued,
                       2 * row.throttled_ns > queued ? State::throttled : State::runnable);
  }
  if (row.waker_path) wait.waker_stack = stacks_->stack_of(*row.waker_path);
  if (const auto waker = row.waker_thread ? lives_.find(*row.waker_thread) : lives_.end();
      waker != lives_.end()) {
    wait.waker_tid = raw(waker->second.row.tid);
    wait.waker_thread = waker->second.row.name;
  }
  upload_.series[book.series].long_waits.push_back(std::move(wait));
}

upload::Upload Intervals::close(Nanos now, Nanos wall_clock) {
  for (const auto& [id, life] : lives_) {
    const Nanos end = life.ended ? life.row.start_ts + life.row.times.total() : now;
    if (end > opened_ && life.row.id == id) book_of(life, life.row.start_ts, end);
  }
  for (const auto& [labels, book] : books_) {
    upload::Series& series = upload_.series[book.series];
    series.observed = std::max<Nanos>(std::min(book.last, now) - std::max(book.first, opened_), 0);
    series.sums = book.tally.sums();
    for (upload::LongWait& wait : series.long_waits)
      wait.ts = std::max<Nanos>(wall_clock - now + wait.ts, 0);
  }
  for (const Loss& loss : losses_.all()) {
    const std::uint64_t added =
        loss.count - std::exchange(reported_losses_[loss.cause], loss.count);
    if (added > 0) upload_.losses.push_back({loss.cause, added});
  }
  upload_.labels = options_.labels;
  upload_.origin = options_.origin + " " + std::to_string(opened_);
  upload_.dur = now - opened_;
  upload_.start = std::max<Nanos>(wall_clock - upload_.dur, 1);
  stacks_->table().complete(upload_);

  forget_the_past();
  opened_ = now;
  books_.clear();
  return std::exchange(upload_, {});
}

void Intervals::forget_the_past() {
  const Nanos horizon = opened_ - kGrace;
  for (auto at = lives_.begin(); at != lives_.end();) {
    Life& life = at->second;
    std::erase_if(life.open, [&](const OpenWait& open) { return open.until < horizon; });
    const bool gone = life.row.id != at->first ||
                      (life.ended && life.row.start_ts + life.row.times.total() < horizon);
    at = gone ? lives_.erase(at) : std::next(at);
  }
  programs_.age();
  if (stacks_->is_large()) stacks_.emplace(PipelineOptions(), losses_);
  malloc_trim(0);
}

}  // namespace dwell::agent
