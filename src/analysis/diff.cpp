#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "analysis/overview.h"
#include "analysis/places.h"
#include "base/error.h"
#include "base/shell.h"

namespace dwell {
namespace {

using Key = std::pair<std::vector<std::uint32_t>, State>;
using Changes = std::map<Key, Change>;

struct Source {
  Source(const DiffInput& given, bool find_idle, double Change::*place)
      : input(given),
        overview(read_overview(given.recording)),
        profile(given.recording, Detail::function, find_idle),
        side(place) {}

  const DiffInput& input;
  Overview overview;
  Profile profile;
  double Change::*side;
  double scale = 1;
  std::vector<std::uint32_t> names;  // The Diff's index for each of the profile's.

  Nanos duration() const {
    Nanos end = overview.number("duration_ns");
    if (end <= 0) end = input.recording.query("SELECT max(end_ts) FROM all_threads").integer(0, 0);
    return std::max<Nanos>(std::min(end, input.selection.to.value_or(end)) -
                               std::max<Nanos>(input.selection.from.value_or(0), 0),
                           0);
  }

  Change change(Nanos ns, double variance) const {
    Change result{.variance = variance * scale * scale};
    result.*side = static_cast<double>(ns) * scale;
    return result;
  }
};

// The file names of the modules that are in one recording only, or have been built anew.
std::set<std::string, std::less<>> rebuilt_modules(const Source& before, const Source& after) {
  std::map<std::pair<std::string, std::string>, int> builds;
  for (const Source* source : {&before, &after}) {
    const Result modules = source->input.recording.query(
        "SELECT DISTINCT parse_filename(path), coalesce(build_id, '') FROM modules");
    for (std::size_t row = 0; row < modules.rows(); ++row) {
      ++builds[{std::string(modules.text(row, 0)), std::string(modules.text(row, 1))}];
    }
  }
  std::set<std::string, std::less<>> names;
  for (const auto& [build, count] : builds) {
    if (count == 1) names.insert(build.first);
  }
  return names;
}

// Numbers the names of both in alphabetical order, so that stacks compare as numbers.
std::vector<Diff::Name> share_names(Source& before, Source& after) {
  const auto rebuilt = rebuilt_modules(before, after);
  // An address means nothing in another build: such frames go by their module alone.
  const auto common_name = [&](const Source& source, std::size_t id) {
    const std::string& name = source.profile.text(static_cast<NameId>(id));
    const std::size_t plus = name.rfind("+0x");
    const bool moved = plus != std::string::npos && rebuilt.contains(name.substr(0, plus));
    return moved ? "[" + name.substr(0, plus) + "]" : name;
  };
  std::map<std::string, std::vector<std::pair<Source*, std::size_t>>> uses;
  for (Source* source : {&before, &after}) {
    source->names.resize(source->profile.name_count());
    for (std::size_t id = 0; id < source->names.size(); ++id) {
      uses[common_name(*source, id)].emplace_back(source, id);
    }
  }
  std::vector<Diff::Name> names;
  for (const auto& [text, places] : uses) {
    Diff::Name& name = names.emplace_back(Diff::Name{text});
    for (const auto& [source, id] : places) {
      source->names[id] = static_cast<std::uint32_t>(names.size() - 1);
      name.kind = std::min(name.kind, source->profile.kind(static_cast<NameId>(id)));
    }
  }
  return names;
}

struct WholeStack {
  Change change;
  bool idle = true;       // In both recordings, or it would seem to come or go.
  std::size_t focus = 0;  // The place of the program's own function.
};

// An imported sample adds its weight squared. In a file without times a row is a sum of samples,
// whose period shows only as a large common divisor; without one, each is taken to weigh 1.
std::string variance_query(const Source& source) {
  constexpr Nanos kLeastPeriod = 1000;
  const SampledEvent& event = source.profile.event();
  if (event.is_wall()) return "SELECT path_id, thread_id, state, variance FROM sampling_noise";
  Nanos period = 0;
  for (const Profile::Row& row : source.profile.rows()) period = std::gcd(period, row.ns);
  return fmt::format(R"(
      SELECT path_id, thread_id, state, sum(abs(weight::DOUBLE) * if(timed, abs(weight::DOUBLE), {1}))
      FROM samples, (SELECT min(ts) < max(ts) AS timed FROM all_samples WHERE {0})
      WHERE {0} GROUP BY ALL)",
                     event.condition(), period < kLeastPeriod ? 1 : period);
}

// Adds the recording's stacks and states.
void add_source(const Source& source, std::map<Key, WholeStack>& stacks, Changes& states) {
  const Result noise = source.input.recording.query(variance_query(source));
  std::map<std::tuple<std::int64_t, ThreadId, State>, double> variances;
  for (std::size_t row = 0; row < noise.rows(); ++row) {
    variances[{noise.integer(row, 0), static_cast<ThreadId>(noise.integer(row, 1)),
               state_named(noise.text(row, 2)).value_or(State::unknown)}] += noise.real(row, 3);
  }
  for (const Profile::Row& row : source.profile.rows()) {
    const NameId own = own_function(source.profile, row.stack);
    Key key{{}, source.profile.has_states() ? row.state : State::running};
    std::size_t focus = 0;
    for (const FrameId id : row.stack) {
      const NameId name = source.profile.frame(id).name;
      if (name == own) focus = key.first.size();
      key.first.push_back(source.names[raw(name)]);
    }
    const double variance = variances[{row.path_id, row.thread, row.state}];
    WholeStack& stack = stacks[std::move(key)];
    stack.change += source.change(row.ns, variance);
    stack.idle = stack.idle && row.idle;
    stack.focus = focus;
    // A whole recording's totals are counted, and only those of a part are summed from samples.
    if (source.input.selection.clips_time() || !source.profile.event().is_wall()) {
      states[{{}, row.state}] += source.change(0, variance);
    }
  }
  for (const State state : kStates) {
    const Nanos ns = source.overview.states[state];
    if (ns > 0) states[{{}, state}] += source.change(ns, 0);
  }
}

// Below the callee, one cause would be spread over many stacks of a library's and the kernel's.
Key short_stack(const Key& whole, std::size_t focus, const std::vector<Diff::Name>& names) {
  const std::vector<std::uint32_t>& frames = whole.first;
  Key key{{frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(focus) + 1}, whole.second};
  // The call in which a thread lost its CPU is chance.
  for (std::size_t i = focus + 1; i < frames.size() && !wants_cpu(whole.second); ++i) {
    if (names[frames[i]].kind == FrameKind::glue) continue;
    key.first.push_back(frames[i]);
    break;
  }
  return key;
}

std::vector<Diff::Row> rows_of(const Changes& changes) {
  std::vector<Diff::Row> rows;
  for (const auto& [key, change] : changes) rows.push_back({key.first, key.second, change});
  return rows;
}

std::vector<Diff::Row> ranked(const Changes& changes) {
  std::vector<Diff::Row> rows = rows_of(changes);
  const auto rank = [](const Diff::Row& row) {
    return std::pair(!row.change.within_noise(), std::abs(row.change.delta()));
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Diff::Row& a, const Diff::Row& b) { return rank(a) > rank(b); });
  return rows;
}

void refuse_unlike_events(const Overview& before, const Overview& after) {
  if (without_modifiers(before.event.name) == without_modifiers(after.event.name) &&
      before.event.unit.name == after.event.unit.name) {
    return;
  }
  const auto names_in = [](const Overview& overview) {
    std::set<std::string> names(overview.other_events.begin(), overview.other_events.end());
    names.insert(overview.event.name);
    return names;
  };
  const std::set<std::string> earlier = names_in(before);
  std::string common;
  for (const std::string& name : names_in(after)) {
    if (!earlier.contains(name) || before.event.name == after.event.name) continue;
    common += "--event " + shell_word(name) + "\n";
  }
  throw Error(fmt::format("cannot compare {} ({}) in {} with {} ({}) in {}", before.event.name,
                          before.event.unit.name, before.path, after.event.name,
                          after.event.unit.name, after.path),
              common.empty() ? "two recordings of the same event" : common);
}

// What makes `before` as long as `after`.
double scale_between(const Source& before, const Source& after, const Diff& diff) {
  const auto ratio = [](Nanos a, Nanos b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  if (diff.before.duration > 0 && diff.after.duration > 0) {
    return ratio(diff.after.duration, diff.before.duration);
  }
  for (const Source* side : {&before, &after}) {
    if (side->profile.total() > 0) continue;
    throw Error("--normalize: no time of " + side->overview.path + " is selected",
                "a --from that lies within both recordings");
  }
  return ratio(after.profile.total(), before.profile.total());
}

}  // namespace

double Change::noise() const { return 3 * std::sqrt(variance); }

// Scaling leaves fractions of a nanosecond.
bool Change::within_noise() const { return std::abs(delta()) <= std::max(noise(), 0.5); }

Change& Change::operator+=(const Change& other) {
  before += other.before;
  after += other.after;
  variance += other.variance;
  return *this;
}

Diff compare_recordings(const DiffInput& before, const DiffInput& after,
                        const DiffOptions& options) {
  Source first(before, options.fold_idle, &Change::before);
  Source second(after, options.fold_idle, &Change::after);
  Diff diff{.before = {before.recording.path(), first.duration()},
            .after = {after.recording.path(), second.duration()},
            .event = second.profile.event(),
            .has_states = first.profile.has_states() || second.profile.has_states()};
  refuse_unlike_events(first.overview, second.overview);
  if (options.normalize) diff.scale = first.scale = scale_between(first, second, diff);
  diff.names = share_names(first, second);

  std::map<Key, WholeStack> whole;
  Changes states;
  add_source(first, whole, states);
  add_source(second, whole, states);
  Changes functions;
  Changes stacks;
  for (const auto& [key, stack] : whole) {
    if (stack.idle) {
      diff.idle += stack.change;
      continue;
    }
    functions[{{key.first[stack.focus]}, key.second}] += stack.change;
    stacks[short_stack(key, stack.focus, diff.names)] += stack.change;
    diff.whole_stacks.push_back({key.first, key.second, stack.change});
  }
  diff.states = rows_of(states);
  for (const Diff::Row& row : diff.states) diff.total += row.change;
  diff.functions = ranked(functions);
  diff.stacks = ranked(stacks);
  return diff;
}

}  // namespace dwell
