#include "record/live_target.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/shell.h"
#include "base/text.h"
#include "os/cgroup.h"
#include "os/procfs.h"

namespace dwell {
namespace {

std::string current_text(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get()).value_or("");
}

// A main thread that has exited is a zombie for as long as other threads run.
bool is_alive(std::string_view status) {
  const std::string_view state = status_field(status, "State").value_or("X");
  return !(state.starts_with('X') ||
           (state.starts_with('Z') && status_field(status, "Threads") == "1"));
}

// In a pid namespace without a /proc of its own, the numbers there mean other processes.
void require_own_procfs() {
  const std::string status = read_file("/proc/self/status").value_or("");
  if (status_field(status, "Tgid") == std::to_string(getpid())) return;
  throw Error("/proc is missing, or belongs to another pid namespace",
              "mount one for this namespace, as `unshare --mount-proc` does");
}

}  // namespace

LiveTarget LiveTarget::of_command(const std::vector<std::string>& command) {
  require_own_procfs();
  LiveTarget live;
  live.child_ = std::make_unique<Child>(command);
  live.target_ = {.kind = Target::Kind::command, .pids = {live.child_->pid()}};
  for (const std::string& word : command) {
    live.description_ += (live.description_.empty() ? "" : " ") + shell_word(word);
  }
  return live;
}

LiveTarget LiveTarget::of_processes(const std::vector<int>& ids) {
  require_own_procfs();
  LiveTarget live;
  live.target_.kind = Target::Kind::processes;
  std::vector<Pid>& pids = live.target_.pids;
  for (const int id : ids) {
    // A thread's id stands for its process.
    const std::string given = read_file(proc_path(Pid{id}, "status")).value_or("");
    const Pid pid{parse_integer<int>(status_field(given, "Tgid").value_or("")).value_or(id)};
    if (std::find(pids.begin(), pids.end(), pid) != pids.end()) continue;
    Fd file = open_for_reading(proc_path(pid, "status"));
    const std::string status = file ? current_text(file) : "";
    if (!is_alive(status)) {
      throw Error(fmt::format("cannot attach to {}: {}", id,
                              file ? "it has exited" : "there is no such process"),
                  "find the pid with: pgrep -a NAME");
    }
    live.description_ += fmt::format("{}{} (pid {})", pids.empty() ? "" : ", ",
                                     status_field(status, "Name").value_or(""), raw(pid));
    pids.push_back(pid);
    live.status_files_.push_back(std::move(file));
  }
  return live;
}

LiveTarget LiveTarget::of_cgroup(const std::string& name) {
  require_own_procfs();
  LiveTarget live;
  live.target_ = {.kind = Target::Kind::cgroup, .cgroup = find_cgroup(name)};
  live.description_ = "cgroup " + live.target_.cgroup;
  live.was_populated_ = cgroup_is_populated(live.target_.cgroup);
  return live;
}

LiveTarget LiveTarget::of_machine() {
  require_own_procfs();
  LiveTarget live;
  live.target_.kind = Target::Kind::machine;
  live.description_ = "the whole machine";
  return live;
}

bool LiveTarget::has_ended() {
  switch (target_.kind) {
    case Target::Kind::command: return child_->has_exited();
    case Target::Kind::processes:
      std::erase_if(status_files_, [](const Fd& file) { return !is_alive(current_text(file)); });
      return status_files_.empty();
    case Target::Kind::cgroup: {
      const bool populated = cgroup_is_populated(target_.cgroup);
      was_populated_ |= populated;
      return !populated && (was_populated_ || cgroup_id(target_.cgroup) == 0);
    }
    case Target::Kind::machine: break;
  }
  return false;
}

}  // namespace dwell
