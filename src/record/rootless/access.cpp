#include "record/rootless/access.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "os/cgroup.h"
#include "os/procfs.h"
#include "record/rootless/task_files.h"

namespace dwell::rootless {
namespace {

bool is_refusal(int error) { return error == EPERM || error == EACCES; }

// Kernel threads have no program, and only those who may read its mappings see a process's.
bool is_ours(Pid pid) {
  char first = 0;
  return readlink(proc_path(pid, "exe").c_str(), &first, 1) >= 0;
}

bool belongs_to_another_user(Pid pid) {
  const std::string status = read_file(proc_path(pid, "status")).value_or("");
  std::string_view ids = status_field(status, "Uid").value_or("");
  return take_word(ids) != std::to_string(geteuid());
}

Obstacle policy_obstacle(const std::string& as_root) {
  const int scope = sysctl_value("kernel/yama/ptrace_scope").value_or(0);
  const auto yama = [&](std::string_view meaning) {
    return fmt::format("Yama's kernel.yama.ptrace_scope is {}, which {}", scope, meaning);
  };
  switch (scope) {
    case 0:
      return {"a security policy such as AppArmor or SELinux forbids ptrace",
              as_root + "\nin a container, add --cap-add SYS_PTRACE"};
    case 1:
      return {yama("confines dwell to programs that it starts"),
              "dwell record -- COMMAND\nsudo sysctl kernel.yama.ptrace_scope=0\n" + as_root};
    case 2:
      return {yama("reserves ptrace for root"),
              "sudo sysctl kernel.yama.ptrace_scope=1\n" + as_root};
    default: return {yama("forbids ptrace until the next boot"), as_root};
  }
}

bool stacks_are_refused(Pid pid) {
  // The first thread may have exited, and then its files belong to root.
  const std::vector<Tid> tids = threads_of(pid);
  return !tids.empty() && !TaskFile(pid, tids.back(), "syscall").read() && is_refusal(errno);
}

std::string attach_as_root(Pid pid) { return fmt::format("sudo dwell record -p {}", raw(pid)); }

}  // namespace

void require_inspectable(Pid pid) {
  if (maps_of(pid) || !is_refusal(errno)) return;
  throw Error(fmt::format("cannot attach to {}: {}", raw(pid),
                          belongs_to_another_user(pid)
                              ? "it belongs to another user"
                              : "it is setuid or not dumpable, or a security policy protects it"),
              attach_as_root(pid));
}

std::optional<Obstacle> stack_obstacle(Pid pid) {
  if (!stacks_are_refused(pid)) return std::nullopt;
  return policy_obstacle(attach_as_root(pid));
}

std::optional<Obstacle> stack_obstacle_for_children() {
  const pid_t parent = getpid(), child = fork();
  if (child < 0) return std::nullopt;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent) pause();
    _exit(0);
  }
  // A dwell with file capabilities is not dumpable, nor is its child until that calls exec.
  const bool refused = prctl(PR_GET_DUMPABLE) == 1 && stacks_are_refused(Pid{child});
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  if (!refused) return std::nullopt;
  return policy_obstacle("sudo dwell record");
}

Loss refused_stacks() {
  return {.cause = "processes whose stacks may not be read (setuid, not dumpable, or by policy)",
          .count = 1,
          .remedy = "record as root"};
}

std::vector<Pid> Members::all() const {
  std::vector<Pid> pids =
      target_.kind == Target::Kind::cgroup ? processes_in_cgroup(target_.cgroup) : all_processes();
  std::erase(pids, Pid{getpid()});
  return pids;
}

std::vector<Pid> Members::first() {
  if (target_.kind == Target::Kind::processes) {
    for (const Pid pid : target_.pids) require_inspectable(pid);
  }
  if (!target_.pids.empty()) return target_.pids;

  const bool is_cgroup = target_.kind == Target::Kind::cgroup;
  const std::string remedy =
      "sudo dwell record " + (is_cgroup ? "--cgroup " + target_.cgroup : "-a");
  std::vector<Pid> pids = all();
  std::size_t refused = 0;
  std::erase_if(pids, [&](Pid pid) {
    if (is_ours(pid)) return false;
    refused += is_refusal(errno) ? 1 : 0;
    return true;
  });
  if (refused > 0 && pids.empty() && is_cgroup) {
    throw Error("cannot record " + target_.cgroup + ": its processes belong to another user",
                remedy);
  }
  if (refused > 0) warn("processes of other users, and the kernel's, are left out", remedy);
  return pids;
}

std::vector<Pid> Members::again(Nanos now) {
  if (!target_.pids.empty() || now - listed_ < 50 * kMillisecond || !cost_.allows(now, 2))
    return {};
  const CostLimit::Meter meter(cost_);
  std::vector<Pid> pids = all();
  std::erase_if(pids, [](Pid pid) { return !is_ours(pid); });
  listed_ = now;
  return pids;
}

}  // namespace dwell::rootless
