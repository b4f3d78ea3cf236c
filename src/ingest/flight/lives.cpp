#include "ingest/flight/lives.h"

#include <algorithm>
#include <unordered_map>

namespace dwell::flight {
namespace {

// The time between two reports, of which a part is inside the excerpt.
struct Edge {
  Nanos begin = 0;
  Nanos end = 0;
  StateTimes whole;
  Nanos from = 0;
  Nanos to = 0;
  // The weight of its rows.
  StateTimes seen_in_whole;
  StateTimes seen_in_part;

  // Time that the part's rows lack goes to the states whose rows fall short of their totals.
  StateTimes estimate() const {
    StateTimes times;
    StateTimes unseen;
    for (const State state : kStates) {
      times[state] = std::min(seen_in_part[state], whole[state]);
      unseen[state] = std::max<Nanos>(whole[state] - seen_in_whole[state], 0);
    }
    const Nanos lacking = to - from - times.total();
    const StateTimes spread = lacking > 0 && unseen.total() > 0 ? unseen : times;
    for (const State state : kStates) {
      times[state] += share_of(lacking, spread[state], spread.total());
    }
    // What rounding left over, or all of a part without any rows.
    const StateTimes& guide = times.total() > 0 ? times : whole;
    const auto largest = std::max_element(guide.ns.begin(), guide.ns.end()) - guide.ns.begin();
    times.ns[largest] += to - from - times.total();
    return times;
  }
};

struct History {
  ThreadRow row;
  std::vector<StateTimes> reports;
  Nanos from = 0;
  Nanos to = 0;
  StateTimes exact;
  std::vector<Edge> edges;
  StateTimes spans;
  Nanos unknown_sampled = 0;

  void divide(const Excerpt& excerpt) {
    std::stable_sort(reports.begin(), reports.end(), [](const StateTimes& a, const StateTimes& b) {
      return a.total() < b.total();
    });
    from = std::max(row.start_ts, excerpt.from);
    to = std::min(row.start_ts + reports.back().total(), excerpt.to);
    // Only the reports next to the edges count, since a later one may revise those between.
    const auto first_after = [&](Nanos ts) {
      return std::find_if(reports.begin(), reports.end(), [&](const StateTimes& times) {
        return row.start_ts + times.total() > ts;
      });
    };
    reports.insert(reports.begin(), StateTimes{});
    if (from >= to) return;
    const auto first = first_after(from);
    const auto last = first_after(to - 1);
    add_stretch(first[-1], *first);
    if (first == last) return;
    add_stretch(*first, last[-1]);
    add_stretch(last[-1], *last);
  }

  void add_stretch(const StateTimes& before, const StateTimes& after) {
    Edge edge{row.start_ts + before.total(), row.start_ts + after.total()};
    edge.from = std::max(from, edge.begin);
    edge.to = std::min(to, edge.end);
    for (const State state : kStates) {
      edge.whole[state] = std::max<Nanos>(after[state] - before[state], 0);
    }
    if (edge.whole.total() != edge.to - edge.from) return edges.push_back(edge);
    for (const State state : kStates) exact[state] += edge.whole[state];
  }

  // `weight` is spread over the time from `ts` on, for `dur`.
  void see(State state, Nanos ts, Nanos dur, Nanos weight) {
    for (Edge& edge : edges) {
      edge.seen_in_whole[state] += share_of(weight, overlap(ts, dur, edge.begin, edge.end), dur);
      edge.seen_in_part[state] += share_of(weight, overlap(ts, dur, edge.from, edge.to), dur);
    }
    if (state == State::unknown)
      unknown_sampled += share_of(weight, overlap(ts, dur, from, to), dur);
  }

  void see(const WaitRow& wait) {
    const Nanos queued = wait.runqueue_ns.value_or(0);
    const Nanos throttled = std::min(wait.throttled_ns, queued);
    Nanos ts = wait.ts;
    const auto see_part = [&](State state, Nanos dur) {
      see(state, ts, dur, share_of(wait.weight, dur, wait.dur));
      ts += dur;
    };
    see_part(wait.state, wait.dur - queued);
    see_part(State::throttled, throttled);
    see_part(State::runnable, queued - throttled);
  }

  StateTimes totals() const {
    if (spans.total() == to - from) return spans;
    StateTimes times = exact;
    for (const Edge& edge : edges) {
      const StateTimes part = edge.estimate();
      for (const State state : kStates) times[state] += part[state];
    }
    return times;
  }
};

using Histories = std::unordered_map<ThreadId, History>;

void see_rows(const Chunk& chunk, Histories& histories) {
  const auto with = [&](ThreadId thread, auto see) {
    if (const auto found = histories.find(thread); found != histories.end()) see(found->second);
  };
  for (const Chunk::Sample& sample : chunk.samples) {
    const SampleRow& row = sample.row;
    with(row.thread,
         [&](History& history) { history.see(row.state, row.ts, row.dur, row.weight); });
  }
  for (const Chunk::Wait& wait : chunk.waits) {
    with(wait.row.thread, [&](History& history) { history.see(wait.row); });
  }
  for (const SpanRow& span : chunk.trace.spans) {
    with(span.thread, [&](History& history) {
      history.spans[span.state] += overlap(span.ts, span.dur, history.from, history.to);
    });
  }
}

}  // namespace

Nanos overlap(Nanos ts, Nanos dur, Nanos from, Nanos to) {
  return std::max<Nanos>(std::min(ts + dur, to) - std::max(ts, from), 0);
}

Nanos share_of(Nanos value, Nanos part, Nanos whole) {
  if (part == 0 || whole == 0) return 0;
  return part == whole ? value : static_cast<Nanos>(static_cast<__int128>(value) * part / whole);
}

std::map<ThreadId, Life> lives_in(const Excerpt& excerpt) {
  Histories histories;
  for (const auto& chunk : excerpt.chunks) {
    for (const ThreadRow& row : chunk->threads) {
      History& history = histories[row.id];
      history.row = row;
      history.reports.push_back(row.times);
    }
  }
  for (auto& entry : histories) entry.second.divide(excerpt);
  for (const auto& chunk : excerpt.chunks) see_rows(*chunk, histories);

  std::map<ThreadId, Life> lives;
  for (const auto& [id, history] : histories) {
    if (history.from >= history.to) continue;
    Life& life = lives[id] = {history.row};
    life.row.start_ts = history.from - excerpt.from;
    life.row.times = history.totals();
    life.unknown_without_sample = life.row.times[State::unknown] - history.unknown_sampled;
  }
  return lives;
}

}  // namespace dwell::flight
