#include "os/cgroup.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <filesystem>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace dwell {
namespace {

namespace fs = std::filesystem;

bool is_folder_of(const std::string& path, long file_system) {
  struct statfs status {};
  return statfs((path + "/.").c_str(), &status) == 0 && status.f_type == file_system;
}

void add_processes(const fs::path& folder, std::vector<Pid>& pids) {
  const std::string list = read_file(folder / "cgroup.procs").value_or("");
  for (const std::string_view line : split(list, '\n')) {
    // A process outside our pid namespace is listed as 0.
    if (const int pid = parse_integer<int>(line).value_or(0)) pids.push_back(Pid{pid});
  }
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->is_directory(error)) add_processes(entry->path(), pids);
  }
}

}  // namespace

std::string find_cgroup(const std::string& name) {
  for (const char* root : {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/"}) {
    std::string folder = fs::path(root + name).lexically_normal();
    if (!name.empty() && is_folder_of(folder, CGROUP2_SUPER_MAGIC)) return folder;
  }
  throw Error(is_folder_of(name, CGROUP_SUPER_MAGIC)
                  ? name + " is a version 1 cgroup, and dwell follows only version 2"
                  : "there is no cgroup " + name,
              "the path after 0:: in /proc/PID/cgroup, for a process in the group");
}

std::uint64_t cgroup_id(const std::string& folder) {
  struct stat status {};
  return stat(folder.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::vector<Pid> processes_in_cgroup(const std::string& folder) {
  std::vector<Pid> pids;
  add_processes(folder, pids);
  return pids;
}

bool cgroup_is_populated(const std::string& folder) {
  return read_file(folder + "/cgroup.events").value_or("").find("populated 1") != std::string::npos;
}

}  // namespace dwell
