// Two recordings side by side. Stacks are matched by the names of their functions, whatever the
// thread, since neither addresses nor threads outlive a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/profile.h"
#include "analysis/selection.h"

namespace dwell {

// In nanoseconds.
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
  double scale = 1;  // What all of `before`'s times have been multiplied by.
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
  bool normalize = false;  // Scales `before` to the duration of `after`.
  bool fold_idle = true;
};

Diff compare_recordings(const DiffInput& before, const DiffInput& after,
                        const DiffOptions& options);

}  // namespace dwell
