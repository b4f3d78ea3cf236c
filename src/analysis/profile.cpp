#include "analysis/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/selection.h"
#include "base/error.h"
#include "model/frame_names.h"

namespace dwell {

Profile::Range Profile::Ranges::find(std::uint64_t id) const {
  if (id < dense_.size()) return dense_[id];
  const auto found = sparse_.find(id);
  return found != sparse_.end() ? found->second : Range{};
}

Profile::Profile(const Recording& recording, Detail detail, bool find_idle)
    : event_(shown_event(recording)), has_states_(event_.is_wall()) {
  intern("");
  idle_name_ = intern("[waiting for work]");
  unknown_thread_.name = unknown_thread_.program = intern("[unknown thread]");
  no_stack_ = add_marker(frame_names::kNoStack);
  load_paths(recording, load_frames(recording, detail));
  load_threads(recording);
  load_rows(recording, find_idle && event_.is_wall());
}

const Profile::Thread& Profile::thread(ThreadId id) const {
  const auto found = threads_.find(id);
  return found != threads_.end() ? found->second : unknown_thread_;
}

Profile::Stack Profile::stack(std::int64_t path_id) const {
  const Range range = paths_.find(path_id);
  return range.size > 0 ? Stack(stacks_).subspan(range.begin, range.size) : Stack(&no_stack_, 1);
}

NameId Profile::intern(std::string_view text) {
  if (const auto found = name_ids_.find(text); found != name_ids_.end()) return found->second;
  const auto id = static_cast<NameId>(names_.size());
  name_ids_.emplace(names_.emplace_back(Name{std::string(text)}).text, id);
  return id;
}

FrameId Profile::add_marker(std::string_view text) {
  frames_.push_back({.name = intern(text), .kind = FrameKind::marker});
  return static_cast<FrameId>(frames_.size() - 1);
}

void Profile::replace_rows(std::vector<Row> rows) {
  rows_ = std::move(rows);
  total_ = idle_ = 0;
  for (const Row& row : rows_) total_ += row.ns;
}

Profile::Ranges Profile::load_frames(const Recording& recording, Detail detail) {
  const Result result = recording.query(fmt::format(R"(
      SELECT location_id,
             if({0} AND named,
                concat(name, printf('@0x%x', address), ' (' || source || ')'), name),
             if({0}, NULL, source), depth > 0, named,
             list_position(['own', 'runtime', 'kernel', 'glue', 'marker'], kind) - 1
      FROM frame_kinds ORDER BY location_id, depth)",
                                                    detail == Detail::address));
  Ranges locations(result.rows());
  for (std::size_t row = 0; row < result.rows(); ++row) {
    Range& range = locations[result.integer(row, 0)];
    if (range.size++ == 0) range.begin = frames_.size();
    const Frame& added = frames_.emplace_back(Frame{
        .name = intern(result.text(row, 1)),
        .source = intern(result.text(row, 2)),
        .kind = static_cast<FrameKind>(result.integer(row, 5)),
        .inlined = result.boolean(row, 3),
        .named = result.boolean(row, 4),
    });
    FrameKind& kind_of_name = names_[raw(added.name)].kind;
    kind_of_name = std::min(kind_of_name, added.kind);
  }
  return locations;
}

// Names are reached through `paths` rather than read from `stacks`: numbers need no hashing of
// text, and they lead to lines and addresses too.
void Profile::load_paths(const Recording& recording, const Ranges& locations) {
  const FrameId only_kernel = add_marker(kOnlyKernel);
  const Result result = recording.query("SELECT path_id, locations FROM paths");
  paths_ = Ranges(result.rows());
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const std::size_t begin = stacks_.size();
    const std::vector<std::int64_t> path = result.integers(row, 1);
    for (const std::int64_t location : path) {
      const Range frames = locations.find(location);  // Empty if --no-kernel hid them.
      for (std::size_t i = 0; i < frames.size; ++i) {
        stacks_.push_back(static_cast<FrameId>(frames.begin + i));
      }
    }
    if (stacks_.size() == begin) stacks_.push_back(path.empty() ? no_stack_ : only_kernel);
    paths_[result.integer(row, 0)] = {begin, stacks_.size() - begin};
  }
}

void Profile::load_threads(const Recording& recording) {
  const Result result = recording.query(R"(
      SELECT t.thread_id, t.name, coalesce(main.name, t.name)
      FROM all_threads t
      ASOF LEFT JOIN (FROM all_threads WHERE tid = pid) main
        ON main.pid = t.pid AND main.start_ts <= t.start_ts)");
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const auto name_in = [&](std::size_t column) {
      return intern(result.text(row, column).empty() ? "[unnamed]" : result.text(row, column));
    };
    threads_[static_cast<ThreadId>(result.integer(row, 0))] = {name_in(1), name_in(2),
                                                               !result.text(row, 1).empty()};
  }
}

void Profile::load_rows(const Recording& recording, bool find_idle) {
  std::set<std::pair<std::int64_t, std::int64_t>> idle;
  if (find_idle) {
    const Result waits = recording.query("SELECT thread_id, stack_id FROM idle_waits");
    for (std::size_t row = 0; row < waits.rows(); ++row) {
      idle.emplace(waits.integer(row, 0), waits.integer(row, 1));
    }
  }
  // In the order of their stacks in memory, through which every analysis then runs.
  const Result result = recording.query(fmt::format(R"(
      SELECT path_id, thread_id, state, sum(weight) AS ns, stack_id
      FROM samples WHERE {} GROUP BY ALL HAVING ns <> 0 ORDER BY path_id)",
                                                    event_.condition()));
  rows_.reserve(result.rows());
  for (std::size_t row = 0; row < result.rows(); ++row) {
    if (result.integer(row, 3) < 0) {
      negative_ += static_cast<double>(result.integer(row, 3));
      continue;
    }
    const Row& added = rows_.emplace_back(Row{
        .stack = stack(result.integer(row, 0)),
        .path_id = result.integer(row, 0),
        .thread = static_cast<ThreadId>(result.integer(row, 1)),
        .state = state_named(result.text(row, 2)).value_or(State::unknown),
        .idle = result.text(row, 2) == name_of(State::sleeping) &&
                idle.contains({result.integer(row, 1), result.integer(row, 4)}),
        .ns = result.integer(row, 3),
    });
    // Every later sum is part of this one, so none of them can overflow.
    if (__builtin_add_overflow(total_, added.ns, &total_)) {
      throw Error(
          recording.path() + (event_.is_wall() ? " holds more than 292 years of thread time"
                                               : " holds weights whose sum exceeds 63 bits"),
          "select a part of it with --pid, --from or --to");
    }
    has_states_ |= added.state != State::running && added.state != State::unknown;
    if (added.idle) idle_ += added.ns;
  }
}

}  // namespace dwell
