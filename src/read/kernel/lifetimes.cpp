#include "read/kernel/lifetimes.h"

#include <algorithm>

namespace dwell::timeline {
namespace {

constexpr std::size_t kLongestName = 15;
constexpr std::int64_t kCloneThread = 0x10000;

std::optional<Pid> as_pid(std::optional<std::int64_t> number) {
  const std::optional<Tid> id = as_tid(number);
  return id ? std::optional(Pid{raw(*id)}) : std::nullopt;
}

}  // namespace

void Lifetimes::born(const Scene& scene, std::optional<Tid> id, std::optional<Pid> pid,
                     std::string_view name) {
  if (!id || id == trace::kIdle) return;
  const Tid tid = roster_.of_kernel_id(*id);
  Task* task = roster_.find(tid);
  if (task != nullptr && task == scene.task) return;
  if (task != nullptr && !task->newborn) {
    roster_.end(*task, task->last_seen, true);
    task = nullptr;
  }
  if (task == nullptr)
    task = &roster_.start(tid, {scene.at.ts, State::runnable, scene.at.cpu, name, pid});
  task->newborn = task->calls_seen = task->followed = true;
}

void Lifetimes::forked(const Scene& scene) {
  const HitFields& fields = scene.fields;
  // The kernel's child_pid is a tid. Only LTTng has both.
  const std::optional<Tid> tid = as_tid(fields.number("child_tid"));
  const std::optional<std::int64_t> pid = fields.number("child_pid");
  born(scene, tid ? tid : as_tid(pid), tid ? as_pid(pid) : std::nullopt,
       fields.text("child_comm").value_or(""));
  const std::optional<Pid> parent = tid ? as_pid(fields.number("parent_pid")) : std::nullopt;
  if (parent && scene.task != nullptr && !scene.task->pid_known) {
    scene.task->pid_known = true;
    roster_.identify(*scene.task, *parent, scene.task->known_as);
  }
}

void Lifetimes::created(const Scene& scene) {
  const std::optional<std::int64_t> id = either(scene.fields, "pid", "tid");
  const bool is_thread =
      (scene.fields.number("clone_flags").value_or(kCloneThread) & kCloneThread) != 0;
  std::optional<Pid> pid = as_pid(id);
  if (is_thread || roster_.has_namespace()) pid.reset();
  if (is_thread && scene.task != nullptr && scene.task->pid_known) pid = scene.task->pid;
  born(scene, as_tid(id), pid, scene.fields.text("comm").value_or(""));
}

void Lifetimes::execed(const Scene& scene) {
  if (scene.task == nullptr) return;
  const std::string_view path = scene.fields.text("filename").value_or("");
  roster_.rename(*scene.task, path.substr(path.rfind('/') + 1, kLongestName));
  // A thread that calls exec goes on under the main thread's tid.
  const std::optional<Tid> before = as_tid(either(scene.fields, "old_pid", "old_tid"));
  Task* caller = before ? roster_.find(roster_.of_kernel_id(*before)) : nullptr;
  if (caller != nullptr && caller != scene.task) roster_.end(*caller, caller->last_seen, true);
}

void Lifetimes::dumped(const Scene& scene) {
  const std::optional<Tid> tid = as_tid(scene.fields.number("tid"));
  const std::optional<Pid> pid = as_pid(scene.fields.number("pid"));
  if (tid && pid) named(*pid, *tid, scene.fields.text("name").value_or(""));
}

void Lifetimes::exits(Nanos ts, Task& task) {
  if (!std::exchange(task.exiting, true)) exits_.emplace_back(ts, task.tid);
}

void Lifetimes::on(const Scene& scene, Role role) {
  if (role == Role::fork) return forked(scene);
  if (role == Role::new_task) return created(scene);
  if (role == Role::exec) return execed(scene);
  if (role == Role::task_dump) return dumped(scene);
  if (role == Role::exit) {
    if (scene.task != nullptr) exits(scene.at.ts, *scene.task);
    return;
  }
  // Newer kernels leave out whose name it is, and it need not be the current task's.
  const std::optional<Tid> id = as_tid(either(scene.fields, "pid", "tid"));
  Task* task = id ? roster_.find(roster_.of_kernel_id(*id)) : nullptr;
  if (task != nullptr) roster_.rename(*task, scene.fields.text("newcomm").value_or(""));
}

bool Lifetimes::rename(Task& task, std::string_view name) {
  if (name.empty() || name == task.name) return true;
  if (!task.has_profile || outlet_.is_trace() || task.name.starts_with(':')) {
    roster_.rename(task, name);
    return true;
  }
  roster_.end(task, task.last_seen, false);
  return false;
}

void Lifetimes::named(Pid pid, Tid local_id, std::string_view name) {
  if (local_id <= trace::kIdle) return;
  const Tid tid = roster_.of_local_id(local_id);
  roster_.introduce(tid, pid, name);
  Task* task = roster_.find(tid);
  if (task == nullptr || !rename(*task, name) || !outlet_.is_trace()) return;
  task->pid_known = true;
  roster_.identify(*task, pid, task->known_as);
}

void Lifetimes::forked(Tid parent, Pid pid, Tid local_id, bool is_synthetic) {
  if (local_id <= trace::kIdle) return;
  const Tid tid = roster_.of_local_id(local_id);
  Task* task = roster_.find(tid);
  if (task != nullptr && !task->newborn && !is_synthetic) roster_.end(*task, task->last_seen, true);
  const bool keeps_name = is_synthetic && !roster_.name_of(tid).empty();
  roster_.introduce(tid, pid, keeps_name ? "" : roster_.name_of(roster_.of_local_id(parent)));
}

void Lifetimes::exited(Nanos ts, Tid local_id) {
  Task* task = local_id > trace::kIdle ? roster_.find(roster_.of_local_id(local_id)) : nullptr;
  if (task == nullptr) return;
  if (ts > task->last_seen) {
    scheduler_.seen({ts, task->state == State::running ? task->cpu : trace::kNoCpu}, task,
                    {.just_now = task->call.has_value()});
  }
  exits(ts, *task);
}

void Lifetimes::entered_call(Task& task) {
  const std::string_view function = task.call ? task.call->function : "";
  if (function != "sys_exit" && function != "sys_exit_group") return;
  if (std::exchange(task.doomed, true) || function == "sys_exit" || !task.pid_known) return;
  for (auto& [tid, other] : roster_.all()) other.doomed |= other.pid_known && other.pid == task.pid;
}

void Lifetimes::reap(Nanos ts) {
  for (; !exits_.empty() && ts - exits_.front().first > kSecond; exits_.pop_front()) {
    Task* task = roster_.find(exits_.front().second);
    // Freeing a large process takes longer, and then its last switch does come.
    const bool shows_death = accounts_.is_open() && scheduler_.sees_idle();
    if (task != nullptr && task->exiting && !shows_death && ts - task->last_seen > kSecond / 2) {
      roster_.end(*task, task->last_seen, true);
    }
  }
}

}  // namespace dwell::timeline
