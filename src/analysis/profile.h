// The selected weights of the shown event, summed by thread, state and stack, with every name held
// once. They have the type Nanos, and are in the unit of event().
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/sampled_events.h"
#include "base/ids.h"
#include "base/time.h"
#include "model/state.h"
#include "store/recording.h"

namespace dwell {

// These index the tables of one Profile.
enum class NameId : std::uint32_t { none };  // `none` is the empty name.
enum class FrameId : std::uint32_t {};

// As in the view frame_kinds.
enum class FrameKind : std::uint8_t { own, runtime, kernel, glue, marker };

// What tells two frames of one function apart.
enum class Detail : std::uint8_t { function, address };

class Profile {
 public:
  struct Frame {
    NameId name{};    // The function, with its address and line if the detail asks for it.
    NameId source{};  // "file.cpp:12".
    FrameKind kind = FrameKind::own;
    bool inlined = false;
    bool named = true;  // Otherwise the name is MODULE+0xADDRESS.
  };
  using Stack = std::span<const FrameId>;  // Root first, and never empty.
  struct Thread {
    NameId name{};
    NameId program{};   // The name of its process's main thread.
    bool named = true;  // Otherwise it gets no frame above its stacks.
  };
  struct Row {
    Stack stack;
    std::int64_t path_id = 0;
    ThreadId thread{};
    State state = State::unknown;
    bool idle = false;  // See the view idle_waits.
    Nanos ns = 0;
  };

  // The recording must have been through apply_selection(). Without `find_idle` no row is idle.
  Profile(const Recording& recording, Detail detail, bool find_idle);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  const std::vector<Row>& rows() const { return rows_; }
  Nanos total() const { return total_; }
  Nanos idle() const { return idle_; }
  const SampledEvent& event() const { return event_; }
  // False where the states say nothing, as in a profile of CPU time or of allocations.
  bool has_states() const { return has_states_; }
  // The sum of the stacks that weigh less than nothing, as in a profile of differences. They are
  // in no row.
  double negative() const { return negative_; }

  const Frame& frame(FrameId id) const { return frames_[raw(id)]; }
  // These know every thread and path of the recording, selected or not: a waker may be any.
  const Thread& thread(ThreadId id) const;
  Stack stack(std::int64_t path_id) const;

  std::size_t name_count() const { return names_.size(); }
  const std::string& text(NameId id) const { return names_[raw(id)].text; }
  // `marker` for a name that is no frame's, such as a thread's.
  FrameKind kind(NameId id) const { return names_[raw(id)].kind; }
  // Stands for all idle time, where that is folded.
  NameId idle_name() const { return idle_name_; }

  // For an analysis that makes stacks of its own, which must outlive their use. None is idle.
  FrameId add_marker(std::string_view text);
  void replace_rows(std::vector<Row> rows);

 private:
  struct Name {
    std::string text;
    FrameKind kind = FrameKind::marker;
  };
  struct Range {
    std::size_t begin = 0;
    std::size_t size = 0;
  };
  // By an id of the file's. Those are nearly always dense, and every frame of every stack is a
  // look-up, so only the others are hashed.
  class Ranges {
   public:
    explicit Ranges(std::size_t count = 0) : dense_(count + 1) {}
    Range& operator[](std::uint64_t id) { return id < dense_.size() ? dense_[id] : sparse_[id]; }
    Range find(std::uint64_t id) const;  // Empty if there is none.

   private:
    std::vector<Range> dense_;
    std::unordered_map<std::uint64_t, Range> sparse_;
  };

  NameId intern(std::string_view text);
  Ranges load_frames(const Recording& recording, Detail detail);
  void load_paths(const Recording& recording, const Ranges& locations);
  void load_threads(const Recording& recording);
  void load_rows(const Recording& recording, bool find_idle);

  SampledEvent event_;
  std::deque<Name> names_;  // A deque, since name_ids_ points into it.
  std::unordered_map<std::string_view, NameId> name_ids_;
  std::vector<Frame> frames_;
  std::vector<FrameId> stacks_;  // All of them, end to end.
  Ranges paths_;
  std::unordered_map<ThreadId, Thread> threads_;
  std::vector<Row> rows_;
  Thread unknown_thread_;
  FrameId no_stack_{};
  NameId idle_name_{};
  Nanos total_ = 0;
  Nanos idle_ = 0;
  double negative_ = 0;
  bool has_states_ = false;
};

}  // namespace dwell
