#include "record/bpf/backend.h"

#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "os/machine.h"
#include "os/procfs.h"
#include "record/bpf/bpf_recorder.h"
#include "record/bpf/program.h"

namespace dwell {
namespace {

std::optional<Obstacle> probe() {
  if (access("/sys/kernel/btf/vmlinux", R_OK) != 0) {
    return Obstacle{"the kernel offers no BTF at /sys/kernel/btf/vmlinux",
                    "a kernel built with CONFIG_DEBUG_INFO_BTF=y, and /sys mounted"};
  }
  if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON))) {
    return Obstacle{"it needs root, or CAP_BPF and CAP_PERFMON", "sudo dwell record ..."};
  }
  if (libbpf_probe_bpf_map_type(BPF_MAP_TYPE_TASK_STORAGE, nullptr) != 1) {
    return Obstacle{"the kernel refuses BPF task storage: it is too old, or this is a container",
                    "Linux 6.1 or later; in a container, --privileged and no user namespace"};
  }
  if (!bpf::open_cpu_timer(online_cpus().front(), kSecond)) {
    const int error = errno;
    const int paranoid = sysctl_value("kernel/perf_event_paranoid").value_or(0);
    if (paranoid > 2 && !has_capability(CAP_SYS_ADMIN)) {
      return Obstacle{fmt::format("perf_event_paranoid is {}, which needs CAP_SYS_ADMIN", paranoid),
                      "sudo sysctl kernel.perf_event_paranoid=2"};
    }
    return Obstacle{"the kernel refuses perf events: " + errno_text(error),
                    "allow perf_event_open in the seccomp or security policy"};
  }
  return std::nullopt;
}

}  // namespace

Backend bpf_backend() { return {"bpf", "", probe, bpf::create_recorder}; }

}  // namespace dwell
