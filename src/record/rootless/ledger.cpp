#include "record/rootless/ledger.h"

#include <algorithm>
#include <cmath>

#include "model/frame_names.h"

namespace dwell::rootless {
namespace {

// A look meets about every second period of short waits, so eight rarely pass without one.
constexpr Nanos kReachInPeriods = 8;
constexpr Nanos kLongestReach = 500 * kMillisecond;
constexpr std::size_t kSightingsKept = 8;

bool same_place(const Snapshot& a, const Snapshot& b) {
  return a.has_stack() && a.registers.get(Reg::ip) == b.registers.get(Reg::ip) &&
         a.registers.get(Reg::sp) == b.registers.get(Reg::sp);
}

// A sleep that a stop interrupted goes on under this number.
bool is_restart(const std::optional<Syscall>& call) {
  constexpr int kRestartSyscall = 219, kRestartSyscall32 = 0;
  return call &&
         call->number == (call->abi == SyscallAbi::x86 ? kRestartSyscall32 : kRestartSyscall);
}

Nanos gap_between(Nanos a, Nanos a_dur, Nanos b, Nanos b_dur) {
  return std::max({Nanos{0}, a - (b + b_dur), b - (a + a_dur)});
}

}  // namespace

Ledger::Ledger(Books& books, const ThreadStart& start)
    : books_(books), tid_(start.tid), start_(start.ts), name_(start.name) {
  books_.sink().on(start);
}

void Ledger::rename(std::string_view name) {
  if (name == name_) return;
  name_ = name;
  books_.sink().on(ThreadName{tid_, name_});
}

void Ledger::saw_running(Nanos ts, SnapshotPtr snapshot) { sight({std::move(snapshot), ts, 0}); }

void Ledger::spent(State state, Stretch stretch) {
  if (stretch.dur <= 0) return;
  // A CPU sample's weight is only about a period, and each deserves its row.
  const bool whole = stretch.dur >= books_.period() / 2;
  add({std::move(stretch), Row::sample, state}, whole);
}

void Ledger::waited(Stretch stretch, bool ended) {
  if (stretch.dur <= 0) return;
  if (stretch.own) {
    complete_from_same_place(*stretch.own);
    sight({stretch.own, stretch.ts, stretch.dur});
  }
  add_wait(State::unknown, std::move(stretch), ended);
}

void Ledger::preempted(Stretch stretch, bool ended) {
  if (stretch.dur > 0) add_wait(State::runnable, std::move(stretch), ended);
}

void Ledger::lost(Nanos ts, Nanos dur) {
  if (dur <= 0) return;
  totals_[State::unknown] += dur;
  books_.sink().on(Sample{ts, dur, tid_, State::unknown, {.placeholder = frame_names::kLost}});
}

void Ledger::add_wait(State state, Stretch stretch, bool ended) {
  const bool dropped = stretch.dur < books_.options().min_wait;
  // Waits that are open at the end show where a program hangs, so none of them is sampled away.
  const bool whole =
      (!dropped && (!ended || books_.keeps(stretch.dur))) || stretch.dur >= books_.period();
  add({std::move(stretch), dropped ? Row::short_waits : Row::wait, state, ended}, whole);
}

void Ledger::add(Claim claim, bool whole) {
  const Nanos end = claim.ts + claim.dur;
  if (whole) {
    claim.weight = claim.dur;
    claim.reach = std::min(kReachInPeriods * std::max(claim.dur, books_.period()), kLongestReach);
    seek_loan(claim);
    pending_.push_back(std::move(claim));
  } else {
    Stratum& stratum = strata_.at(2 * raw(claim.row) + (claim.state == State::runnable ? 1 : 0));
    if (!stratum.chosen) stratum.since = claim.ts;
    stratum.total += claim.dur;
    if (books_.random_below(stratum.total) < claim.dur) {
      claim.reach = kLongestReach;
      seek_loan(claim);
      stratum.chosen = std::move(claim);
    }
    if (stratum.total < books_.period()) return;
    close_stratum(stratum, end);
  }
  settle(end);
}

void Ledger::close_stratum(Stratum& stratum, Nanos now) {
  if (!stratum.chosen) return;
  Claim& claim = pending_.emplace_back(std::move(*stratum.chosen));
  claim.weight = stratum.total;
  // The rarer such stretches are, the rarer are looks that meet one. So the reach is counted in
  // the time that it took to fill this stratum.
  claim.reach =
      std::min(kReachInPeriods * std::max(now - stratum.since, books_.period()), kLongestReach);
  if (gap_between(claim.ts, claim.dur, claim.loan.ts, claim.loan.dur) > claim.reach)
    claim.loan = {};
  stratum = {};
}

void Ledger::sight(const Sighting& sighting) {
  std::deque<Sighting>& latest = sighting.dur == 0 ? on_cpu_ : in_waits_;
  latest.push_back(sighting);
  if (latest.size() > kSightingsKept) latest.pop_front();
  for (Claim& claim : pending_) offer(claim, sighting);
  for (Stratum& stratum : strata_) {
    if (stratum.chosen) offer(*stratum.chosen, sighting);
  }
}

// What a look missed, an earlier one at the same instruction and stack depth may have seen.
void Ledger::complete_from_same_place(Snapshot& snapshot) const {
  for (const std::deque<Sighting>* latest : {&in_waits_, &on_cpu_}) {
    for (const Sighting& sighting : *latest) {
      const Snapshot& other = *sighting.snapshot;
      if (!same_place(snapshot, other)) continue;
      if (is_restart(snapshot.syscall) && other.syscall) snapshot.syscall = other.syscall;
      if (snapshot.state == State::unknown) snapshot.state = other.state;
      if (snapshot.wchan.empty() && snapshot.state == other.state) snapshot.wchan = other.wchan;
    }
  }
}

void Ledger::seek_loan(Claim& claim) const {
  for (const Sighting& sighting : on_cpu_) offer(claim, sighting);
  for (const Sighting& sighting : in_waits_) offer(claim, sighting);
}

void Ledger::offer(Claim& claim, const Sighting& sighting) const {
  const bool from_wait = sighting.dur != 0;
  if (claim.lender == (from_wait ? Lender::cpu_only : Lender::wait_only)) return;
  const Nanos gap = gap_between(claim.ts, claim.dur, sighting.ts, sighting.dur);
  if (gap > claim.reach) return;

  // Costs are logarithms: twice as far is as bad as a wait of twice the length.
  const auto log2_of = [](Nanos value) { return std::log2(static_cast<double>(value)); };
  constexpr double kSecondChoice = 8;
  double cost = log2_of(gap + books_.base_period());
  if (claim.lender == Lender::wait_only) {
    const Nanos asleep = std::max(claim.dur - claim.queued, claim.dur / 64 + 1);
    const bool both_short = std::max(asleep, sighting.dur) < 2 * books_.base_period();
    if (!both_short && (sighting.dur < asleep / 4 || sighting.dur > claim.dur * 4)) return;
    cost += std::abs(log2_of(asleep) - log2_of(sighting.dur)) +
            (sighting.snapshot->state == State::unknown ? kSecondChoice : 0);
  } else if (claim.lender == (from_wait ? Lender::cpu_first : Lender::wait_first)) {
    cost += kSecondChoice;
  }
  if (claim.loan.snapshot && cost >= claim.loan_cost) return;
  claim.loan = sighting;
  claim.loan_cost = cost;
}

void Ledger::settle(Nanos now) {
  std::erase_if(pending_, [&](const Claim& claim) {
    const bool complete =
        claim.own && (claim.state != State::unknown || claim.own->state != State::unknown);
    if (!complete && now < claim.ts + claim.dur + claim.reach) return false;
    write(claim);
    return true;
  });
}

void Ledger::report(Nanos now) {
  for (Stratum& stratum : strata_) {
    if (now - stratum.since > kSecond) close_stratum(stratum, now);
  }
  settle(now);
  // An idle thread should not hold on to copies of its stack.
  const auto stale = [&](const Sighting& old) { return old.ts + old.dur + 2 * kSecond < now; };
  std::erase_if(on_cpu_, stale);
  std::erase_if(in_waits_, stale);

  const Nanos total = totals_.total();
  if (total == reported_) return;
  reported_ = total;
  // Dated by what has been written, or time that still awaits its stack would count as unknown.
  books_.sink().on(ThreadTimes{start_ + total, tid_, totals_});
}

void Ledger::close(Nanos ts) {
  for (Stratum& stratum : strata_) close_stratum(stratum, ts);
  for (const Claim& claim : pending_) write(claim);
  pending_.clear();
  books_.sink().on(ThreadTimes{ts, tid_, totals_, true});
}

void Ledger::write(const Claim& claim) {
  const SnapshotPtr& loan = claim.loan.snapshot;
  const SnapshotPtr& source = claim.own ? claim.own : loan;
  const bool is_own_wait = claim.state == State::unknown;
  if (is_own_wait && claim.own && loan && same_place(*claim.own, *loan)) {
    complete_from_same_place(*claim.own);
  }
  State state = claim.state;
  if (state == State::unknown && source) state = source->state;
  if (state == State::unknown && loan) state = loan->state;
  totals_[state] += claim.weight;

  // `proc` stops a thread just after the poll whose time the stack is for.
  const bool taken_within = claim.own || (claim.lender == Lender::cpu_only &&
                                          gap_between(claim.ts, claim.dur, claim.loan.ts, 0) == 0);
  const bool borrowed =
      source && source->has_stack() && !taken_within && claim.row != Row::short_waits;
  books_.count_row(state == State::unknown ? Books::Origin::unseen
                   : borrowed              ? Books::Origin::estimated
                                           : Books::Origin::observed,
                   claim.weight);

  const RawStack stack = claim.row == Row::short_waits
                             ? RawStack{.placeholder = frame_names::kShortWaits}
                             : stack_of(source, is_own_wait);
  if (claim.row != Row::wait) {
    books_.sink().on(Sample{claim.ts, claim.weight, tid_, state, stack});
    return;
  }
  books_.sink().on(Wait{.ts = claim.ts,
                        .dur = claim.dur,
                        .weight = claim.weight,
                        .tid = tid_,
                        .state = state,
                        .syscall = is_own_wait && source ? source->syscall : std::nullopt,
                        .ended = claim.ended,
                        .stack = stack});
}

RawStack Ledger::stack_of(const SnapshotPtr& snapshot, bool with_wchan) {
  if (!snapshot) return {.placeholder = frame_names::kNoStack};
  with_wchan = with_wchan && !snapshot->wchan.empty();
  if (snapshot == remembered_ && with_wchan == remembered_with_wchan_) {
    return {.key = key_, .repeated = true};
  }
  remembered_ = snapshot;
  remembered_with_wchan_ = with_wchan;
  return {.ts = snapshot->ts,
          .registers = snapshot->registers,
          .user_bytes = snapshot->bytes,
          .kernel_function = with_wchan ? std::string_view(snapshot->wchan) : "",
          .placeholder = snapshot->has_stack() ? "" : frame_names::kNoStack,
          .key = ++key_};
}

}  // namespace dwell::rootless
