#include "analysis/places.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "analysis/tally.h"
#include "analysis/why/sites.h"
#include "model/frame_names.h"

namespace dwell {
namespace {

// Without a named function of the program's own, the next best thing will do.
std::size_t focus_of(const Profile& profile, Profile::Stack stack) {
  constexpr std::array kWorth{5, 2, 1, 0, 2};  // By FrameKind.
  constexpr int kUnnamedOwn = 4;
  std::size_t focus = 0;
  int best = -1;
  for (std::size_t i = stack.size(); i-- > 0 && best < kWorth[0];) {
    const Profile::Frame& frame = profile.frame(stack[i]);
    const bool unnamed_own = frame.kind == FrameKind::own && !frame.named;
    const int worth = unnamed_own ? kUnnamedOwn : kWorth.at(raw(frame.kind));
    if (worth > best) std::tie(best, focus) = std::pair(worth, i);
  }
  return focus;
}

// Inlined wrappers are passed over: pthread_mutex_lock says more than std::lock_guard, and the
// accessors of a container would split one hot loop into many places.
NameId callee_of(const Profile& profile, Profile::Stack below) {
  for (const FrameId id : below) {
    const Profile::Frame& frame = profile.frame(id);
    if (frame.named && !frame.inlined && frame.kind != FrameKind::glue) return frame.name;
  }
  return NameId::none;
}

struct Member {
  bool idle = false;
  State state = State::unknown;
  NameId function{};
  NameId callee{};
  const Profile::Row* row = nullptr;
  std::size_t focus = 0;
  std::string_view crew;  // Where there are no stacks, the threads' names tell places apart.

  auto key() const { return std::tie(idle, state, function, callee, crew); }
};

Member member_for(const Profile& profile, const Profile::Row& row) {
  const std::size_t focus = focus_of(profile, row.stack);
  // The call in which a thread lost its CPU is chance.
  const Profile::Stack below = row.stack.subspan(focus + 1);
  return {.idle = row.idle,
          .state = profile.has_states() ? row.state : State::running,
          .function = profile.frame(row.stack[focus]).name,
          .callee = wants_cpu(row.state) ? NameId::none : callee_of(profile, below),
          .row = &row,
          .focus = focus};
}

void collect_callers(const Profile& profile, const Member& member, std::vector<NameId>& names) {
  const Profile::Frame& focus = profile.frame(member.row->stack[member.focus]);
  const bool in_own_code = focus.kind == FrameKind::own;
  names.clear();
  for (std::size_t i = member.focus; i-- > 0;) {
    const Profile::Frame& frame = profile.frame(member.row->stack[i]);
    const bool plumbing = frame.kind != FrameKind::own && frame.kind != FrameKind::marker;
    if (plumbing && in_own_code) continue;
    // In a stripped program, bare addresses would crowd out the callers that have names.
    if (!frame.named && focus.named && in_own_code) continue;
    if (frame.name != (names.empty() ? member.function : names.back())) names.push_back(frame.name);
  }
}

struct Group {
  std::span<const Member> members;
  Nanos ns = 0;
};

Place describe(const Profile& profile, const Group& group) {
  Tally<NameId> sources;
  Tally<std::vector<NameId>> callers;
  Tally<ThreadId> threads;
  Tally<std::int64_t> paths;
  std::vector<NameId> names;
  for (const Member& member : group.members) {
    const Profile::Row& row = *member.row;
    collect_callers(profile, member, names);
    callers[names] += row.ns;
    sources[profile.frame(row.stack[member.focus]).source] += row.ns;
    threads[row.thread] += row.ns;
    paths[row.path_id] += row.ns;
  }
  const Member& first = group.members.front();
  Place place{.state = first.state,
              .ns = group.ns,
              .function = first.function,
              .callee = first.callee,
              .source = heaviest_first(sources).front().first};
  for (auto& [chain, ns] : heaviest_first(callers)) place.callers.push_back({std::move(chain), ns});
  for (const auto& [thread, ns] : heaviest_first(threads)) place.threads.push_back(thread);
  for (const auto& [path, ns] : heaviest_first(paths)) place.path_ids.push_back(path);
  return place;
}

}  // namespace

bool lack_stacks(const Profile& profile, const std::vector<Profile::Row>& rows) {
  return std::all_of(rows.begin(), rows.end(), [&](const Profile::Row& row) {
    const std::string& root = profile.text(profile.frame(row.stack.front()).name);
    return root == frame_names::kNoStack || root == frame_names::kLost ||
           root == frame_names::kShortWaits;
  });
}

Places find_places(const Profile& profile, std::size_t most) {
  return find_places(profile, profile.rows(), most);
}

Places find_places(const Profile& profile, const std::vector<Profile::Row>& rows,
                   std::size_t most) {
  std::vector<Member> members;
  members.reserve(rows.size());
  const bool by_thread = lack_stacks(profile, rows);
  for (const Profile::Row& row : rows) {
    members.push_back(member_for(profile, row));
    if (by_thread)
      members.back().crew = why::stem_of(profile.text(profile.thread(row.thread).name));
  }
  std::sort(members.begin(), members.end(),
            [](const Member& a, const Member& b) { return a.key() < b.key(); });

  std::vector<Group> groups;
  for (const Member& member : members) {
    if (groups.empty() || groups.back().members.front().key() != member.key()) {
      groups.push_back({{&member, 0}});
    }
    Group& group = groups.back();
    group = {{group.members.data(), group.members.size() + 1}, group.ns + member.row->ns};
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.ns > b.ns; });

  Places places;
  for (const Group& group : groups) {
    const Member& first = group.members.front();
    std::vector<Place>& list = first.idle                      ? places.idle
                               : first.state == State::running ? places.running
                                                               : places.waiting;
    if (list.size() < most) list.push_back(describe(profile, group));
  }
  return places;
}

NameId own_function(const Profile& profile, Profile::Stack stack) {
  return profile.frame(stack[focus_of(profile, stack)]).name;
}

std::string thread_names(const Profile& profile, const std::vector<ThreadId>& threads) {
  constexpr std::size_t kMostShown = 2;
  std::vector<std::string_view> stems;
  std::map<std::string_view, std::set<NameId>> names_by_stem;
  for (const ThreadId thread : threads) {
    const NameId name = profile.thread(thread).name;
    const std::string_view text = profile.text(name);
    const std::string_view stem = why::stem_of(text);
    if (!names_by_stem.contains(stem)) stems.push_back(stem);
    names_by_stem[stem].insert(name);
  }
  std::string text;
  for (std::size_t i = 0; i < std::min(stems.size(), kMostShown); ++i) {
    const std::set<NameId>& alike = names_by_stem[stems[i]];
    if (i > 0) text += ", ";
    text += alike.size() == 1 ? profile.text(*alike.begin()) : std::string(stems[i]) + "*";
  }
  return stems.size() > kMostShown ? text + ", …" : text;
}

}  // namespace dwell
