// What `dwell syscalls` shows: the views syscall_totals, syscall_errors and syscall_callers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/selection.h"
#include "analysis/spread.h"

namespace dwell {

struct SyscallReport {
  struct Name {
    std::string name;
    Spread calls;
    Nanos cpu_ns = 0;
    std::int64_t moved = 0;
    std::vector<std::pair<std::string, std::int64_t>> errors;  // The commonest first.
  };
  struct Caller {
    std::string name;
    std::string function;
    std::string source;
    std::int64_t path_id = 0;
    double errors = 0;
    Spread calls;
  };
  struct Slow {
    // What only a trace knows.
    struct Details {
      std::vector<std::uint64_t> arguments;
      std::optional<std::int64_t> result;
      std::string error;
      Nanos cpu_ns = 0;
      bool moved = false;
      bool clipped = false;
    };

    Nanos ts = 0;
    Nanos dur = 0;
    std::int64_t tid = 0;
    std::string thread;
    std::string name;
    std::optional<std::int64_t> path_id;
    std::optional<Details> details;
  };

  bool traced = false;       // If not, there are no names, and the rest are waits within calls.
  bool has_cpu_time = true;  // An imported file may have no context switches.
  // Each has the most time first. Only the names are complete.
  std::vector<Name> names;
  std::vector<Caller> callers;
  std::vector<Slow> slow;  // Only with --min-wait.
  std::int64_t all_callers = 0;
  std::int64_t all_slow = 0;
  Nanos short_calls = 0;  // What --min-wait dropped.
};

// At most `most` callers and slow calls. It narrows syscall_rows and syscall_stacks, and so this
// folder's views, to the selection. The table excluded_calls then holds the names to leave out.
SyscallReport find_syscalls(const Recording& recording, const Selection& selection,
                            const std::vector<std::string>& excluded, std::size_t most);

}  // namespace dwell
