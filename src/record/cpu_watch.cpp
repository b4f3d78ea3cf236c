#include "record/cpu_watch.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/machine.h"

namespace dwell {
namespace {

std::string folder_of(int cpu) { return fmt::format("/sys/devices/system/cpu/cpu{}", cpu); }

// The folder is made anew, with another inode, each time that the CPU comes online. Asking one of
// its events instead would interrupt the CPU, which may be idle.
std::uint64_t incarnation_of(int cpu) {
  struct stat status {};
  return stat((folder_of(cpu) + "/topology").c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

std::vector<int> offline_cpus() {
  const std::vector<int> online = online_cpus();
  std::vector<int> offline;
  for (int cpu = 0, count = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)); cpu < count; ++cpu) {
    if (!std::ranges::binary_search(online, cpu) && access(folder_of(cpu).c_str(), F_OK) == 0) {
      offline.push_back(cpu);
    }
  }
  return offline;
}

CpuWatch::CpuWatch() {
  for (const int cpu : online_cpus()) incarnations_[cpu] = incarnation_of(cpu);
}

void CpuWatch::check(const std::function<bool(int cpu)>& welcome) {
  for (const int cpu : online_cpus()) {
    const std::uint64_t incarnation = incarnation_of(cpu);
    const auto known = incarnations_.find(cpu);
    if (known != incarnations_.end() && known->second == incarnation) continue;
    if (welcome(cpu)) incarnations_[cpu] = incarnation;
  }
}

}  // namespace dwell
