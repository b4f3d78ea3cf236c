#include "read/kernel/meaning.h"

#include <algorithm>
#include <array>
#include <utility>

namespace dwell::timeline {
namespace {

constexpr auto kRoles = std::to_array<std::pair<std::string_view, Role>>({
    {"sched_switch", Role::context_switch},
    {"sched_waking", Role::waking},
    {"sched_wakeup", Role::wakeup},
    {"sched_wakeup_new", Role::wakeup_new},
    {"sched_migrate_task", Role::migration},
    {"sched_stat_runtime", Role::runtime},
    {"sched_stat_iowait", Role::iowait},
    {"sched_process_fork", Role::fork},
    {"task_newtask", Role::new_task},
    {"sched_process_exec", Role::exec},
    {"sched_process_exit", Role::exit},
    {"task_rename", Role::rename},
    {"lttng_statedump_process_state", Role::task_dump},
    {"lttng_statedump_block_device", Role::device_dump},
    {"exit_syscall", Role::call_exit},
    {"irq_handler_entry", Role::irq_entry},
    {"irq_handler_exit", Role::irq_exit},
    {"ipi_entry", Role::vector_entry},
    {"ipi_exit", Role::irq_exit},
    {"softirq_entry", Role::softirq_entry},
    {"softirq_exit", Role::softirq_exit},
    {"irq_softirq_entry", Role::softirq_entry},
    {"irq_softirq_exit", Role::softirq_exit},
    {"hrtimer_expire_entry", Role::timer_entry},
    {"hrtimer_expire_exit", Role::timer_exit},
    {"timer_hrtimer_expire_entry", Role::timer_entry},
    {"timer_hrtimer_expire_exit", Role::timer_exit},
    {"timer_expire_entry", Role::timer_entry},
    {"timer_expire_exit", Role::timer_exit},
    {"block_getrq", Role::block_queued},
    {"block_rq_insert", Role::block_inserted},
    {"block_rq_issue", Role::block_issued},
    {"block_rq_complete", Role::block_completed},
});

constexpr auto kVectors = std::to_array<std::string_view>(
    {"local_timer", "reschedule", "call_function", "call_function_single", "irq_work", "error_apic",
     "spurious_apic", "thermal_apic", "threshold_apic", "deferred_error_apic", "x86_platform_ipi"});

// Named events have the name of the kernel's function, which for these is not that of the call.
constexpr auto kCallNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"newstat", "stat"},
    {"newlstat", "lstat"},
    {"newfstat", "fstat"},
    {"newuname", "uname"},
    {"sendfile64", "sendfile"},
    {"umount", "umount2"},
    {"mmap_pgoff", "mmap2"},
});

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Meaning system_call(std::string_view name) {
  if (name == "sys_enter") return {.role = Role::call_entry, .numbered = true};
  if (name == "sys_exit") return {.role = Role::call_exit, .numbered = true};
  Meaning meaning{.compat = take_prefix(name, "compat_")};
  if (take_prefix(name, "sys_exit_") || take_prefix(name, "syscall_exit_")) {
    meaning.role = Role::call_exit;
  } else if (take_prefix(name, "sys_enter_") || take_prefix(name, "syscall_entry_")) {
    meaning.role = Role::call_entry;
  } else if (take_prefix(name, "sys_")) {
    meaning.role = Role::call_entry;
    meaning.either_end = true;
  } else {
    return {};
  }
  for (const auto& [function, call] : kCallNames) {
    if (name == function) name = call;
  }
  meaning.subject = name;
  // LTTng gives the number of a call that it has no description of.
  if (name != "unknown") meaning.call = syscall_named(name);
  return meaning;
}

Meaning vector(std::string_view name) {
  take_prefix(name, "x86_irq_vectors_");
  const std::string_view subject = name.substr(0, name.rfind('_'));
  const std::string_view edge = name.substr(subject.size());
  if (std::find(kVectors.begin(), kVectors.end(), subject) == kVectors.end()) return {};
  if (edge == "_entry") return {Role::vector_entry, std::string(subject)};
  return {edge == "_exit" ? Role::irq_exit : Role::none};
}

}  // namespace

Meaning meaning_of(std::string_view subsystem, std::string_view name) {
  for (const auto& [known, role] : kRoles) {
    if (name == known) return {role};
  }
  if (Meaning meaning = vector(name); meaning.role != Role::none) return meaning;
  // LTTng before 2.6 has this name for the entry of exit_group.
  if (name == "sys_exit_group") return system_call("sys_enter_exit_group");
  return subsystem.empty() || subsystem.ends_with("syscalls") ? system_call(name) : Meaning{};
}

}  // namespace dwell::timeline
