#include <fmt/core.h>

#include "base/fd.h"
#include "doctor/findings.h"
#include "os/machine.h"
#include "os/procfs.h"
#include "record/backends.h"
#include "symbolize/symbolizer.h"

namespace dwell::doctor {
namespace {

Note about_yama(int scope) {
  const std::string setting = fmt::format("Yama's kernel.yama.ptrace_scope is {}", scope);
  if (scope == 1) {
    return {setting + ": without root, waiting stacks are read only in commands that dwell starts.",
            "sudo sysctl kernel.yama.ptrace_scope=0, to use -p as well"};
  }
  if (scope == 2) {
    return {setting + ": without root, no waiting stacks can be read.",
            "sudo sysctl kernel.yama.ptrace_scope=1"};
  }
  return {setting + " until the next boot: only the bpf backend can read waiting stacks.", ""};
}

Note about_hidden_symbols() {
  const bool from_all = sysctl_value("kernel/kptr_restrict").value_or(0) >= 2;
  return {
      "The kernel hides its symbols from this user, so the bpf backend cannot name kernel frames.",
      from_all ? "sudo sysctl kernel.kptr_restrict=1, and record as root or with CAP_SYSLOG"
               : "record as root, or with CAP_SYSLOG"};
}

}  // namespace

MachineHealth examine_machine() {
  MachineHealth health{
      .kernel = kernel_release(),
      .perf_event_paranoid = sysctl_value("kernel/perf_event_paranoid"),
      .ptrace_scope = sysctl_value("kernel/yama/ptrace_scope"),
      .kernel_symbols = KernelSymbols(read_file("/proc/kallsyms").value_or("")).usable()};
  for (const Backend& backend : backends()) {
    health.backends.push_back({backend.name, backend.blind_to, backend.probe()});
  }
  if (health.ptrace_scope.value_or(0) > 0) health.notes.push_back(about_yama(*health.ptrace_scope));
  if (!health.kernel_symbols) health.notes.push_back(about_hidden_symbols());
  return health;
}

}  // namespace dwell::doctor
