#include "analysis/why/critical_path.h"

#include <map>
#include <numeric>

#include "analysis/why/path_tree.h"
#include "base/error.h"

namespace dwell::why {
namespace {

using Node = PathTree::Node;

constexpr std::size_t kMostSteps = 32;
// A queue is one step, but each thread in it is a level of recursion.
constexpr std::size_t kDeepestWalk = 1000;
// In sampling periods: how far from a stretch a sample may lie and still lend it its stack.
constexpr Nanos kNearby = 4;

bool is_part_of_wait(const Span& span) {
  return span.state != State::running && span.state != State::unknown;
}

// A thread is followed only while another waits for it, so none of its earlier waits can get onto
// the path, and one that is on it, even for work, did hold the other up.
class Walker {
 public:
  Walker(const Timelines& timelines, Nanos min_wait, std::vector<Segment>* segments)
      : timelines_(timelines), min_wait_(min_wait), segments_(segments) {}

  // The window lies within its thread's life.
  void start(const Window& window) {
    const Timeline& thread = *timelines_.find(window.thread);
    walk(enter(Node::root, thread, thread.name, 1, window.from, window.to));
  }

  std::size_t work() const { return work_; }  // The spans that it has visited.
  std::vector<Chain> settle(Nanos total) { return tree_.settle(total); }

 private:
  // A stretch of a thread's time, which stands for `scale` like it.
  struct Stretch {
    Node node;
    const Timeline* thread;
    double scale;
    Nanos from;
    Nanos to;

    Nanos length() const { return to - from; }
    double weight() const { return scale * static_cast<double>(length()); }
    Stretch within(Nanos first, Nanos last) const {
      return {node, thread, scale, std::max(from, first), std::min(to, last)};
    }
    Stretch under(Node child) const { return {child, thread, scale, from, to}; }
  };

  // The wait that a span is a part of.
  struct Whole {
    const Wait* record = nullptr;
    Edge edge = Edge::exact;
    Nanos length = 0;
    Nanos end = std::numeric_limits<Nanos>::min();
  };

  Stretch enter(Node parent, const Timeline& thread, FrameId label, double scale, Nanos from,
                Nanos to) {
    const Node node = tree_.thread(parent, Edge::exact, label);
    tree_.note(node, to - from, thread.id);
    return {node, &thread, scale, from, to};
  }

  void end_in(Cause cause, const Stretch& stretch, Holder holder = Holder::none) {
    if (stretch.length() <= 0) return;
    tree_.add(tree_.end(stretch.node, Edge::exact, cause, holder), stretch.weight());
  }

  void mark(const Stretch& stretch, State state, Cause cause) {
    if (segments_ == nullptr || stretch.length() <= 0) return;
    segments_->push_back({{stretch.thread->id, stretch.from, stretch.to}, state, cause});
  }

  void stop_at(const Stretch& stretch, State state, Cause cause) {
    mark(stretch, state, cause);
    end_in(cause, stretch);
  }

  void walk(const Stretch& stretch) {
    const Track<Span>& spans = stretch.thread->spans;
    walking_.push_back(stretch.thread);
    Nanos reached = stretch.from;
    Whole whole;
    for (auto span = spans.seek(reached); span != spans.end() && span->ts < stretch.to; ++span) {
      const Stretch part = stretch.within(std::max(span->ts, reached), span->end);
      if (part.length() <= 0) continue;
      between_spans(stretch.within(reached, part.from));
      reached = part.to;
      ++work_;
      if (span->state == State::running) {
        mark(part, State::running, Cause::code);
        run(part);
      } else if (span->state == State::unknown) {
        stop_at(part, State::unknown, Cause::lost);
      } else {
        if (span->ts >= whole.end) whole = whole_of(*stretch.thread, span);
        wait(part, *span, whole);
      }
    }
    between_spans(stretch.within(reached, stretch.to));
    walking_.pop_back();
  }

  Whole whole_of(const Timeline& thread, const Track<Span>::Iterator& span) const {
    const Nanos middle = span->ts + (span->end - span->ts) / 2;
    const auto own = thread.waits.seek(middle);
    if (own != thread.waits.end() && own->ts <= middle) {
      return {&*own, Edge::exact, own->end - own->ts, own->end};
    }
    const auto goes_on = [](const Span& a, const Span& b) {
      return a.end == b.ts && is_part_of_wait(a) && is_part_of_wait(b);
    };
    auto first = span;
    auto last = span;
    while (first != thread.spans.begin() && goes_on(first[-1], *first)) --first;
    while (last + 1 != thread.spans.end() && goes_on(*last, last[1])) ++last;
    return {thread.wait_like(*first), Edge::borrowed, last->end - first->ts, last->end};
  }

  void wait(const Stretch& stretch, const Span& span, const Whole& whole) {
    const bool dropped = whole.length < min_wait_ && walking_.size() == 1;
    const Cause cause = dropped ? Cause::short_waits : span.cause;
    const Wait* record = dropped ? nullptr : whole.record;
    const std::uint32_t path = record != nullptr ? record->path : kNoPath;
    const Node place = cause == Cause::waker
                           ? tree_.followed_place(stretch.node, whole.edge, path, span.state)
                           : tree_.place(stretch.node, whole.edge, path, span.state);
    if (place > stretch.node) {  // Otherwise it is the place of the first thread in a queue.
      tree_.note(place, stretch.length(), stretch.thread->id,
                 record != nullptr ? record->lock : NameId::none);
    }
    if (cause == Cause::waker) return follow(stretch.under(place), span);
    mark(stretch, span.state, cause);
    if (cause != Cause::cpu) {
      end_in(cause, stretch.under(place));
    } else if (timelines_.traced()) {
      blame_holders(stretch.under(place), timelines_.on_cpu(span.cpu));
    } else {
      blame_contemporaries(stretch.under(place));
    }
  }

  void follow(const Stretch& wait, const Span& span) {
    const Timeline* waker = timelines_.find(span.waker);
    if (waker == nullptr) return stop_at(wait, span.state, Cause::outside);
    if (std::find(walking_.begin(), walking_.end(), waker) != walking_.end()) {
      return stop_at(wait, span.state, Cause::cycle);
    }
    if (tree_.steps(wait.node) >= kMostSteps || walking_.size() >= kDeepestWalk) {
      return stop_at(wait, span.state, Cause::too_deep);
    }
    const Nanos death = std::max(waker->start, waker->end);
    stop_at(wait.within(wait.from, waker->start), span.state, Cause::unborn);
    stop_at(wait.within(death, wait.to), span.state, Cause::lost);
    const Stretch alive = wait.within(waker->start, death);
    if (alive.length() <= 0) return;
    walk(enter(wait.node, *waker, waker->label, wait.scale, alive.from, alive.to));
  }

  // Returns the weight of the samples in the stretch.
  double add_samples(const Stretch& stretch) {
    const Track<Sample>& samples = stretch.thread->samples;
    double found = 0;
    for (auto at = samples.seek(stretch.from); at != samples.end() && at->ts < stretch.to; ++at) {
      const Node node = at->cause == Cause::code
                            ? tree_.place(stretch.node, Edge::sampled, at->path, State::running)
                            : tree_.end(stretch.node, Edge::sampled, at->cause);
      tree_.add(node, stretch.scale * static_cast<double>(at->weight));
      found += static_cast<double>(at->weight);
    }
    return found;
  }

  // Leaves the time for the node's samples to divide, with a stack in case it never gets any.
  void leave_to_samples(const Stretch& stretch) {
    tree_.add(stretch.node, stretch.weight());
    if (tree_.has_samples(stretch.node)) return;
    const Nanos middle = stretch.from + stretch.length() / 2;
    const Sample* sample = stretch.thread->samples.nearest(middle);
    const bool is_near = sample != nullptr && sample->cause == Cause::code &&
                         (std::abs(sample->ts - middle) - stretch.length() / 2) / kNearby <
                             std::max(sample->weight, timelines_.period());
    const std::uint32_t path = is_near ? sample->path : kNoPath;
    tree_.add(tree_.place(stretch.node, Edge::nearby, path, State::running), stretch.weight());
  }

  void run(const Stretch& stretch) {
    add_samples(stretch);
    leave_to_samples(stretch);
  }

  // Without a trace, this is running time and short waits, and both were sampled.
  void between_spans(const Stretch& stretch) {
    if (stretch.length() <= 0) return;
    if (timelines_.traced()) return stop_at(stretch, State::unknown, Cause::lost);
    double found = add_samples(stretch);
    std::vector<Stretch> unrecorded{stretch};
    const Track<Wait>& waits = stretch.thread->waits;
    for (auto at = waits.seek(stretch.from); at != waits.end() && at->ts < stretch.to; ++at) {
      for (const Span& span : {at->sleep, at->throttled(), at->runnable()}) {
        Stretch part = stretch.within(span.ts, span.end);
        if (part.length() <= 0) continue;
        unrecorded.back().to = part.from;
        unrecorded.push_back(stretch.within(part.to, stretch.to));
        part.scale *= at->count;
        found += at->count * static_cast<double>(part.length());
        wait(part, span, {&*at, Edge::sampled, at->end - at->ts});
      }
    }
    // Chance does not leave this much without a sample: a wait's record is missing.
    const double credible = kNearby * (found + 2 * static_cast<double>(timelines_.period()));
    const bool silent = static_cast<double>(stretch.length()) > credible;
    for (const Stretch& part : unrecorded) {
      mark(part, silent ? State::unknown : State::running,
           silent ? timelines_.cause_of_silence() : Cause::code);
    }
    const Nanos split = silent ? stretch.from + static_cast<Nanos>(found) : stretch.to;
    end_in(timelines_.cause_of_silence(), stretch.within(split, stretch.to));
    if (split > stretch.from) leave_to_samples(stretch.within(stretch.from, split));
  }

  void blame_holders(const Stretch& queued, const CpuTimeline& cpu) {
    Nanos left = queued.length();
    const auto each_turn = [&](const Track<Turn>& turns, const auto& blame) {
      for (auto at = turns.seek(queued.from); at != turns.end() && at->ts < queued.to; ++at) {
        const Nanos from = std::max(queued.from, at->ts);
        const Stretch part = queued.within(from, std::min(at->end, from + left));
        if (part.length() <= 0) continue;
        left -= part.length();
        ++work_;
        blame(part, at->thread);
      }
    };
    each_turn(cpu.running, [&](const Stretch& part, const Timeline* holder) {
      const Node held = tree_.end(part.node, Edge::exact, Cause::cpu, Holder::thread);
      run(enter(held, *holder, holder->label, part.scale, part.from, part.to));
    });
    if (left == 0) return;
    each_turn(cpu.idle, [&](const Stretch& part, const Timeline* /*nobody*/) {
      end_in(Cause::cpu, part, Holder::idle);
    });
    end_in(Cause::cpu, queued.within(queued.from, queued.from + left), Holder::other);
  }

  void blame_contemporaries(const Stretch& queued) {
    const Node node = tree_.end(queued.node, Edge::exact, Cause::cpu, Holder::meanwhile);
    tree_.add(node, queued.weight());
    tree_.cap_samples(node);
    const Track<Sample>& samples = timelines_.cpu_samples();
    for (auto at = samples.seek(queued.from); at != samples.end() && at->ts < queued.to; ++at) {
      if (at->thread == queued.thread) continue;
      const Node rival = tree_.thread(node, Edge::sampled, at->thread->label);
      tree_.note(rival, at->weight, at->thread->id);
      tree_.add(tree_.place(rival, Edge::exact, at->path, State::running),
                queued.scale * static_cast<double>(at->weight));
    }
  }

  const Timelines& timelines_;
  Nanos min_wait_;
  std::vector<Segment>* segments_;
  PathTree tree_;
  std::vector<const Timeline*> walking_;
  std::size_t work_ = 0;
};

// Each thread's path may run through the whole trace, so the work for many grows with their number
// times its size. Their time is therefore taken in slices, in an order that covers it evenly
// however early it stops. Returns the time that was followed.
Nanos walk_within_budget(Walker& walker, const std::vector<Window>& windows, Nanos total) {
  constexpr std::size_t kMostWork = 2'000'000;
  constexpr Nanos kSlices = 1 << 16;
  constexpr double kGoldenSection = 0.618034;
  const Nanos length = std::max(total / kSlices, kMillisecond);
  std::vector<Window> slices;
  for (Window rest : windows) {
    for (; rest.from < rest.to; rest.from = slices.back().to) {
      slices.push_back({rest.thread, rest.from, rest.from + std::min(length, rest.to - rest.from)});
    }
  }
  auto stride = static_cast<std::size_t>(kGoldenSection * static_cast<double>(slices.size()));
  while (std::gcd(stride, slices.size()) != 1) ++stride;
  Nanos followed = 0;
  for (std::size_t i = 0; i < slices.size() && walker.work() < kMostWork; ++i) {
    const Window& slice = slices[i * stride % slices.size()];
    walker.start(slice);
    followed += slice.to - slice.from;
  }
  return followed;
}

// The tree keeps apart what it knows in different ways.
std::vector<Chain> merge_alike(std::vector<Chain> chains) {
  std::stable_sort(chains.begin(), chains.end(),
                   [](const Chain& a, const Chain& b) { return a.ns > b.ns; });
  std::map<std::vector<std::uint32_t>, std::size_t> places;
  std::vector<Chain> merged;
  for (Chain& chain : chains) {
    std::vector<std::uint32_t> key{raw(chain.cause), raw(chain.holder)};
    const auto add = [&](const Step& step) {
      key.insert(key.end(), {raw(step.label), step.path, raw(step.state)});
    };
    std::for_each(chain.steps.begin(), chain.steps.end(), add);
    if (chain.rival) add(*chain.rival);
    const auto [found, added] = places.try_emplace(std::move(key), merged.size());
    if (added) {
      merged.push_back(std::move(chain));
      continue;
    }
    Chain& first = merged[found->second];
    first.ns += chain.ns;
    first.estimated += chain.estimated;
    for (std::size_t i = 0; i < chain.steps.size(); ++i) {
      first.steps[i].several |=
          chain.steps[i].several || chain.steps[i].thread != first.steps[i].thread;
    }
  }
  std::stable_sort(merged.begin(), merged.end(),
                   [](const Chain& a, const Chain& b) { return a.ns > b.ns; });
  return merged;
}

}  // namespace

CriticalPath find_critical_path(const Timelines& timelines, std::span<const Window> windows,
                                const Selection& selection, std::vector<Segment>* segments) {
  Walker walker(timelines, selection.min_wait.value_or(0), segments);
  std::vector<Window> lived;
  Nanos total = 0;
  bool several = false;
  for (Window window : windows) {
    const Timeline* thread = timelines.find(window.thread);
    if (thread == nullptr) continue;
    window = {window.thread, std::max(window.from, thread->start),
              std::min(window.to, thread->end)};
    if (window.from >= window.to) continue;
    lived.push_back(window);
    several = several || window.thread != lived[0].thread;
    if (__builtin_add_overflow(total, window.to - window.from, &total)) {
      throw Error("the selection holds more than 292 years of thread time",
                  "select a part of it with --tid, --from or --to");
    }
  }
  CriticalPath path;
  if (several && timelines.traced()) {
    path.followed =
        static_cast<double>(walk_within_budget(walker, lived, total)) / static_cast<double>(total);
  } else {
    for (const Window& window : lived) walker.start(window);
  }
  std::vector<Chain> chains = walker.settle(total);
  const std::vector<State>& states = selection.states;
  std::erase_if(chains, [&](const Chain& chain) {
    return !states.empty() && std::count(states.begin(), states.end(), chain.steps[0].state) == 0;
  });
  for (const Chain& chain : chains) {
    path.total += chain.ns;
    if (is_resolved(chain.cause)) path.resolved += chain.ns;
    path.estimated += chain.estimated;
  }
  path.chains = merge_alike(std::move(chains));
  return path;
}

}  // namespace dwell::why
