// The labels of each process: its executable, build id, cgroup and container.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/events.h"
#include "upload/upload.h"

namespace dwell::agent {

// It goes by events where it can, since a short process is gone before /proc could be asked.
class Programs {
 public:
  void on(const Mapping& event);
  void on(const Fork& event);
  void on(const Exec& event);

  // `thread` stands in for an executable that cannot be found.
  upload::Labels labels_of(Pid pid, Nanos ts, const std::string& thread);
  // Call once an interval. Forgets processes that are gone, and has cgroups looked up again.
  void age();

 private:
  struct Executable {
    std::string name;
    std::string build_id;
  };
  struct Process {
    Executable executable;
    Executable before_exec;
    std::optional<Nanos> exec;
    std::string cgroup;
    bool cgroup_is_current = false;
    int ages_gone = 0;
  };

  Executable executable_at(const std::string& path, const std::string& link);
  Executable running_executable(Pid pid);

  std::unordered_map<Pid, Process> processes_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, Nanos>, std::string> build_ids_;
};

// From the text of /proc/PID/cgroup.
std::string cgroup_in(std::string_view text);
// The short id of a Docker, containerd, CRI-O or Podman container in a cgroup's path, or empty.
std::string container_in(std::string_view cgroup);

}  // namespace dwell::agent
