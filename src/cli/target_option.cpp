#include "cli/target_option.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/fd.h"
#include "base/messages.h"
#include "base/text.h"
#include "os/procfs.h"
#include "render/numbers.h"

namespace dwell {
namespace {

// The living descendants of these processes, other than themselves and dwell.
std::vector<int> descendants_of(const std::vector<Pid>& roots) {
  std::multimap<int, int> children;
  for (const Pid pid : all_processes()) {
    if (raw(pid) == getpid() || std::count(roots.begin(), roots.end(), pid) != 0) continue;
    const std::string status = read_file(proc_path(pid, "status")).value_or("");
    const auto parent = parse_integer<int>(status_field(status, "PPid").value_or(""));
    const bool dead = status_field(status, "State").value_or("X").find_first_of("XZ") == 0;
    if (parent && !dead) children.emplace(*parent, raw(pid));
  }
  std::vector<int> found;
  const auto adopt = [&](int parent) {
    while (auto child = children.extract(parent)) found.push_back(child.mapped());
  };
  for (const Pid root : roots) adopt(raw(root));
  for (std::size_t next = 0; next < found.size();) adopt(found[next++]);
  return found;
}

LiveTarget processes(const std::vector<int>& ids, bool with_children) {
  constexpr int kMostTries = 10;
  LiveTarget given = LiveTarget::of_processes(ids);
  for (int tries = 1;; ++tries) {
    std::vector<int> family = descendants_of(given.target().pids);
    if (family.empty()) return given;
    if (!with_children) {
      // The pid that is easiest to find is that of a server's master, which does none of the work.
      warn(fmt::format("leaving out {} that the target had started before",
                       counted(static_cast<std::int64_t>(family.size()), "process", "processes")),
           "--children, for a server's workers");
      return given;
    }
    family.insert(family.begin(), ids.begin(), ids.end());
    try {
      return LiveTarget::of_processes(family);
    } catch (const Error&) {
      // One may have exited since it was listed.
      if (tries == kMostTries) throw;
    }
  }
}

}  // namespace

Option children_option() {
  return {"--children", "", "With -p, also their descendants that are running already"};
}

LiveTarget target_of(const Arguments& arguments, const std::string& choices) {
  const int given = int{arguments.has("--pid")} + int{arguments.has("--cgroup")} +
                    int{arguments.has("--all")} + int{!arguments.trailing.empty()};
  if (given != 1) {
    throw UsageError(given == 0 ? "nothing to record" : "more than one kind of target was given",
                     "one of: " + choices);
  }
  if (arguments.has("--pid")) return processes(arguments.ids("--pid"), arguments.has("--children"));
  if (arguments.has("--children")) {
    throw UsageError("--children needs -p", "leave it out: any other target includes its children");
  }
  if (const auto cgroup = arguments.text("--cgroup")) return LiveTarget::of_cgroup(*cgroup);
  if (arguments.has("--all")) return LiveTarget::of_machine();
  return LiveTarget::of_command(arguments.trailing);
}

}  // namespace dwell
