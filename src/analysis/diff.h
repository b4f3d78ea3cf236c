// Two recordings side by side. Stacks are matched by the names of their functions, whatever the
// thread, since neither addresses nor threads outlive a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/profile.h"
#include "analysis/selection.h"

namespace dwell {

// In the event's unit.
struct Change {
  double before = 0;
  double after = 0;
  double variance = 0;  // Of the difference, from sampling.

  double delta() const { return after - before; }
  // Three standard errors. With two, a few of every hundred rows would stand out by chance.
  double noise() const;
  bool within_noise() const;
  Change& operator+=(const Change& other);
};

struct Diff {
  struct Side {
    std::string path;
    Nanos duration = 0;  // Of the selected stretch.
  };
  struct Name {
    std::string text;
    FrameKind kind = FrameKind::marker;
  };
  struct Row {
    std::vector<std::uint32_t> stack;  // Root first. Each indexes `names`.
    State state = State::unknown;
    Change change;
  };

  Side before;
  Side after;
  SampledEvent event;
  bool has_states = true;  // As Profile's.
  double scale = 1;        // What all of `before`'s weights have been multiplied by.
  std::vector<Name> names;

  Change total;
  Change idle;              // The waits for work, which only `total` and `states` include.
  std::vector<Row> states;  // In the order of kStates, with empty stacks.
  // In these two the differences beyond noise come first, and the largest first.
  std::vector<Row> functions;     // The innermost of the program's own, as a stack of one.
  std::vector<Row> stacks;        // Down to that function and the one that it called.
  std::vector<Row> whole_stacks;  // In the order of their names.
};

struct DiffInput {
  const Recording& recording;  // It has been through apply_selection().
  const Selection& selection;
};

struct DiffOptions {
  // Scales `before` to the duration of `after`, or to its total if the files have no times.
  bool normalize = false;
  bool fold_idle = true;
};

// Throws Error if they show unlike events.
Diff compare_recordings(const DiffInput& before, const DiffInput& after,
                        const DiffOptions& options);

}  // namespace dwell
