#include "read/kernel/roster.h"

#include "model/stand_ins.h"

namespace dwell::timeline {

Tid Roster::translated(const Aliases& aliases, Tid id) {
  if (aliases.empty()) return id;
  const auto alias = aliases.find(id);
  return alias == aliases.end() ? id : alias->second;
}

Task* Roster::find(Tid tid) {
  const auto known = tasks_.find(tid);
  return known == tasks_.end() ? nullptr : &known->second;
}

Task& Roster::start(Tid tid, const Birth& birth) {
  std::optional<Pid> pid = birth.pid;
  std::string name(birth.name);
  if (const auto known = introduced_.find(tid); known != introduced_.end()) {
    if (!pid) pid = known->second.pid;
    if (name.empty()) name = known->second.name;
  }
  const Tid shown = shown_tid(tid);
  if (name.empty()) name = shown == trace::kIdle ? "swapper" : ":" + std::to_string(raw(shown));
  // In a trace the threads of unknown processes share the pid 0, so that their futexes match.
  const Pid fallback{birth.is_sample ? raw(shown) : 0};
  Task& task = tasks_[tid] = {.tid = tid,
                              .known_as = shown,
                              .pid = pid.value_or(fallback),
                              .pid_known = pid.has_value(),
                              .name = std::move(name),
                              .start = birth.ts,
                              .last_seen = birth.ts,
                              .state = birth.state,
                              .since = birth.ts,
                              .cpu = birth.cpu};
  if (birth.state == State::runnable) task.wait = {.ts = birth.ts};
  outlet_.sink().on(ThreadStart{birth.ts, task.pid, tid, task.name});
  return task;
}

void Roster::end(Task& task, Nanos ts, bool died) {
  accounts_.close(task, ts, died);
  const Tid tid = task.tid;
  if (died) introduced_.erase(tid);
  tasks_.erase(tid);
}

Tid Roster::link(Tid local_id, Tid kernel_id) {
  const Tid by_kernel = of_kernel_id(kernel_id);
  if (local_id == kernel_id) return by_kernel;
  has_namespace_ = true;
  // Tasks outside the namespace have the id 0 in it.
  if (local_id == trace::kIdle || kernel_id == trace::kIdle) return by_kernel;
  if (is_linked(local_id) && of_local_id(local_id) == by_kernel) return by_kernel;

  Task* mentioned = find(by_kernel);
  Task* own = is_linked(local_id) ? nullptr : find(local_id);
  if (mentioned == nullptr) return by_local_id_[local_id] = by_kernel_id_[kernel_id] = local_id;
  if (own != nullptr && own != mentioned) end(*own, own->last_seen, false);
  identify(*mentioned, mentioned->pid, local_id);
  return by_local_id_[local_id] = by_kernel;
}

void Roster::introduce(Tid tid, std::optional<Pid> pid, std::string_view name) {
  Introduction& known = introduced_[tid];
  if (pid) known.pid = pid;
  if (!name.empty()) known.name = name;
}

std::string Roster::name_of(Tid tid) {
  if (const Task* task = find(tid)) return task->name;
  const auto known = introduced_.find(tid);
  return known == introduced_.end() ? std::string() : known->second.name;
}

void Roster::rename(Task& task, std::string_view name) {
  if (name.empty() || name == task.name) return;
  task.name = name;
  outlet_.sink().on(ThreadName{task.tid, name});
}

void Roster::identify(Task& task, Pid pid, Tid known_as) {
  if (pid == task.pid && known_as == task.known_as) return;
  task.pid = pid;
  task.known_as = known_as;
  outlet_.send(task.since, task.cpu, trace::Identity{outlet_.announce(task), pid, known_as});
}

}  // namespace dwell::timeline
