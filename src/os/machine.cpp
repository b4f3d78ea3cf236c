#include "os/machine.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "base/fd.h"
#include "base/text.h"

namespace dwell {

std::vector<int> online_cpus() {
  std::vector<int> cpus;
  const std::string list = read_file("/sys/devices/system/cpu/online").value_or("");
  for (const std::string_view range : split(trim(list), ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const int last = parse_integer<int>(ends.back()).value_or(-1);
    for (int cpu = parse_integer<int>(ends.front()).value_or(0); cpu <= last; ++cpu) {
      cpus.push_back(cpu);
    }
  }
  if (cpus.empty()) {  // A container may have no /sys.
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::string kernel_release() {
  utsname names{};
  uname(&names);
  return names.release;
}

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace dwell
