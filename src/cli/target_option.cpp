#include "cli/target_option.h"

#include "base/error.h"

namespace dwell {

LiveTarget target_of(const Arguments& arguments, const std::string& choices) {
  const int given = int{arguments.has("--pid")} + int{arguments.has("--cgroup")} +
                    int{arguments.has("--all")} + int{!arguments.trailing.empty()};
  if (given != 1) {
    throw UsageError(given == 0 ? "nothing to record" : "more than one kind of target was given",
                     "one of: " + choices);
  }
  if (arguments.has("--pid")) return LiveTarget::of_processes(arguments.ids("--pid"));
  if (const auto cgroup = arguments.text("--cgroup")) return LiveTarget::of_cgroup(*cgroup);
  if (arguments.has("--all")) return LiveTarget::of_machine();
  return LiveTarget::of_command(arguments.trailing);
}

}  // namespace dwell
