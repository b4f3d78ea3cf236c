#include "read/kernel/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "model/stand_ins.h"
#include "read/by_text.h"
#include "read/kernel/block_requests.h"
#include "read/kernel/clock_steps.h"
#include "read/kernel/lifetimes.h"

namespace dwell {

using namespace timeline;

namespace {

constexpr std::int64_t kInInterrupt = 0x08 | 0x10 | 0x40;  // Hard, soft or NMI, in common_flags.

struct KnownEvent {
  Meaning meaning;
  bool has_common_fields = false;
};

bool measures_cpu_time(std::string_view event) {
  const auto has = [&](std::string_view part) { return event.find(part) != event.npos; };
  return has("cpu-clock") || has("task-clock") || (has("cycles") && !has("stall"));
}

bool counts_switches(std::string_view event) {
  return event.starts_with("context-switches") || event == "cs" || event.starts_with("cs:");
}

// ftrace and perf have these for a task whose name they do not know.
std::string_view real_name(std::string_view comm) {
  const bool is_number = comm.size() > 1 && comm.front() == ':' &&
                         comm.find_first_not_of("-0123456789", 1) == comm.npos;
  return comm == "<...>" || is_number ? std::string_view() : comm;
}

// The stacks of the other roles are those of waits, wakers and calls.
bool is_worth_counting(Role role, const RawStack& stack) {
  const bool is_kept = role == Role::context_switch || role == Role::waking ||
                       role == Role::wakeup || role == Role::call_exit;
  return !is_kept && stack.named.size() != 1;
}

std::optional<Tid> real_tid(const Occasion& at) {
  return at.tid && *at.tid >= trace::kIdle ? at.tid : std::nullopt;
}

std::optional<Pid> real_pid(const Occasion& at) {
  return at.pid && raw(*at.pid) > 0 ? at.pid : std::nullopt;
}

}  // namespace

struct Timeline::Impl {
  explicit Impl(Import& target) : import(target), outlet(target.sink()) {}

  Moment advance(const Occasion& at, bool needs_order);
  const KnownEvent& event_named(std::string_view subsystem, std::string_view name,
                                const HitFields& fields);
  std::optional<Tid> current_of(const Occasion& at, Moment moment, std::optional<Tid> kernel_id);
  Task& task_at(const Occasion& at, Moment moment, Tid tid, bool is_sample);
  Task& stand_in(const Occasion& at, Moment moment, bool is_idle);
  Comeback comeback_at(const Task& task, Role role, const HitFields& fields);
  void interpret(const Scene& scene, const Meaning& meaning);
  void context_switch(const Scene& scene);
  void state_facts();

  Import& import;
  Outlet outlet;
  Accounts accounts{outlet};
  Roster roster{outlet, accounts};
  Scheduler scheduler{outlet, accounts, roster};
  SystemCalls calls{outlet};
  Interrupts interrupts{outlet};
  BlockRequests requests{outlet};
  Wakeups wakeups{outlet, accounts, roster, scheduler, interrupts, calls};
  Lifetimes lifetimes{outlet, accounts, roster, scheduler};
  TaskStates states;

  std::optional<Nanos> start;
  Nanos now = 0;
  Nanos previous = 0;
  bool has_switch_tracepoint = false;
  std::uint64_t calls_of_nobody = 0;
  ByText<KnownEvent> events;
  ByText<Tid> commands;
  std::string json;
};

// States are followed on a clock that stands still while the file's own is behind it.
Moment Timeline::Impl::advance(const Occasion& at, bool needs_order) {
  const Nanos ts = std::clamp<Nanos>(at.ts, 0, kLargestTime);
  if (!start) {
    start = now = previous = ts;
    outlet.sink().begin(ts);
  }
  if (ts < previous && needs_order) {
    const auto place = [&] { return place_of_step(previous); };
    import.problems().count(kClockSteps, place, kClockRemedy);
  }
  previous = ts;
  now = std::max(now, ts);
  lifetimes.reap(now);
  return {now, as_cpu(at.cpu)};
}

const KnownEvent& Timeline::Impl::event_named(std::string_view subsystem, std::string_view name,
                                              const HitFields& fields) {
  if (const auto known = events.find(name); known != events.end()) return known->second;
  KnownEvent event{meaning_of(subsystem, name), fields.number("common_pid").has_value()};
  // LTTng before 2.6 has this name for the entry of exit.
  if (name == "sys_exit" && fields.number("error_code")) {
    event.meaning = meaning_of(subsystem, "sys_enter_exit");
  }
  return events.emplace(name, std::move(event)).first->second;
}

std::optional<Tid> Timeline::Impl::current_of(const Occasion& at, Moment moment,
                                              std::optional<Tid> kernel_id) {
  const std::optional<Tid> local_id = real_tid(at);
  if (kernel_id) return roster.link(local_id.value_or(*kernel_id), *kernel_id);
  if (!local_id) return scheduler.occupant(moment.cpu);
  if (roster.has_namespace() && !roster.is_linked(*local_id) && scheduler.sees_idle()) {
    const std::optional<Tid> occupant = scheduler.occupant(moment.cpu);
    if (occupant && (local_id == trace::kIdle || occupant != trace::kIdle)) return occupant;
  }
  return roster.of_local_id(*local_id);
}

Task& Timeline::Impl::task_at(const Occasion& at, Moment moment, Tid tid, bool is_sample) {
  // Outside the recorder's pid namespace, a task goes by the idle task's name.
  const std::string_view name = at.tid == trace::kIdle ? std::string_view() : real_name(at.comm);
  const std::optional<Pid> pid = real_pid(at);
  Task* task = roster.find(tid);
  if (task != nullptr && !task->named_by_kernel && !lifetimes.rename(*task, name)) task = nullptr;
  if (task == nullptr) {
    const Nanos ts = scheduler.arrival_of(moment, tid);
    return roster.start(tid, {ts, State::running, moment.cpu, name, pid, is_sample});
  }
  if (!task->pid_known && (!is_sample || (pid && outlet.is_trace()))) {
    task->pid_known = pid.has_value();
    roster.identify(*task, pid.value_or(Pid{}), task->known_as);
  }
  return *task;
}

// It has a profile's samples, and no time of its own.
Task& Timeline::Impl::stand_in(const Occasion& at, Moment moment, bool is_idle) {
  Tid tid = stand_in_for_idle(static_cast<std::uint16_t>(moment.cpu));
  if (!is_idle) {
    const Tid next = stand_in_for_command(static_cast<std::int32_t>(commands.size()));
    tid = commands.try_emplace(std::string(at.comm), next).first->second;
  }
  if (Task* task = roster.find(tid)) return *task;
  return roster.start(tid,
                      {.ts = moment.ts, .name = at.comm, .pid = real_pid(at), .is_sample = true});
}

Comeback Timeline::Impl::comeback_at(const Task& task, Role role, const HitFields& fields) {
  if (task.state == State::running) return {};
  if (role == Role::runtime) {
    const std::optional<Tid> id = as_tid(either(fields, "pid", "tid"));
    if (id && roster.of_kernel_id(*id) == task.tid) {
      return {.ran_for = std::clamp<Nanos>(fields.number("runtime").value_or(0), 0, kLargestTime)};
    }
  }
  const bool in_same_call = task.call && calls.sees_exits() && role != Role::call_entry;
  return {.just_now = role == Role::call_exit || in_same_call};
}

void Timeline::Impl::context_switch(const Scene& scene) {
  const HitFields& fields = scene.fields;
  const std::optional<Tid> id = as_tid(either(fields, "next_pid", "next_tid"));
  if (!id || (scene.task == nullptr && !scene.idle)) return;
  has_switch_tracepoint = true;
  const auto name = [&](Task* task, std::string_view field) {
    const std::string_view text = fields.text(field).value_or("");
    if (task == nullptr || text.empty()) return;
    roster.rename(*task, text);
    task->named_by_kernel = true;
  };
  name(scene.task, "prev_comm");
  const bool exiting = scene.task != nullptr && scene.task->exiting;
  const std::optional<std::int64_t> bits = fields.number("prev_state");
  const Departure departure =
      bits ? states.of_bits(*bits, scene.idle, exiting)
           : states.of_letters(fields.text("prev_state").value_or(""), scene.idle, exiting);
  const Tid next = roster.of_kernel_id(*id);
  interrupts.leave_all(scene.at.cpu);
  scheduler.switched(scene.at, scene.task, departure,
                     SavedStack(scene.idle ? nullptr : scene.stack), next,
                     fields.text("next_comm").value_or(""));
  name(roster.find(next), "next_comm");
}

void Timeline::Impl::interpret(const Scene& scene, const Meaning& meaning) {
  switch (const Role role = meaning.role) {
    case Role::none:
    case Role::runtime: return;
    case Role::context_switch: return context_switch(scene);
    case Role::waking:
    case Role::wakeup:
    case Role::wakeup_new: return wakeups.woke(scene, role);
    case Role::migration: return wakeups.migrated(scene);
    case Role::iowait: return wakeups.waited_for_io(scene);
    case Role::fork:
    case Role::new_task:
    case Role::exec:
    case Role::exit:
    case Role::rename:
    case Role::task_dump: return lifetimes.on(scene, role);
    case Role::device_dump: return requests.name_device(scene.fields);
    case Role::call_entry:
    case Role::call_exit:
      calls_of_nobody += scene.task == nullptr && scene.at.cpu == trace::kNoCpu ? 1 : 0;
      if (scene.task == nullptr) return;
      scene.task->followed = true;
      interrupts.leave_all(scene.at.cpu);
      // ftrace has one name for both ends of a call.
      if (role == Role::call_exit || (meaning.either_end && scene.fields.number("ret"))) {
        return calls.exit(scene.at, *scene.task, meaning, scene.fields, scene.stack);
      }
      calls.enter(scene.at, *scene.task, meaning, scene.fields, scene.stack);
      return lifetimes.entered_call(*scene.task);
    case Role::irq_entry:
    case Role::vector_entry:
    case Role::irq_exit:
    case Role::softirq_entry:
    case Role::softirq_exit:
    case Role::timer_entry:
    case Role::timer_exit: return interrupts.on(scene.at, meaning, scene.fields);
    case Role::block_completed: interrupts.request_completed(scene.at); [[fallthrough]];
    case Role::block_queued:
    case Role::block_inserted:
    case Role::block_issued:
      const bool by_task = scene.task != nullptr && scene.in_interrupt != true &&
                           !interrupts.in_handler(scene.at.cpu);
      return requests.on(scene.at, role, scene.fields, by_task ? scene.task->tid : trace::kOther);
  }
}

void Timeline::Impl::state_facts() {
  if (!outlet.is_trace()) return;
  // Commands take a recording with this fact for a trace.
  if (accounts.is_open() || calls.any() || requests.any()) {
    outlet.sink().fact("cpus", std::to_string(std::max<std::size_t>(scheduler.cpus_seen(), 1)));
  }
  outlet.sink().fact("switches", !accounts.is_open()      ? "none"
                                 : scheduler.is_partial() ? "some"
                                                          : "all");
}

Timeline::Timeline(Import& import) : impl_(std::make_unique<Impl>(import)) {}
Timeline::~Timeline() = default;

void Timeline::set_machine(std::string_view architecture, std::string_view release) {
  impl_->calls.set_abi(syscall_abi_of(architecture));
  impl_->states.set_release(release);
}

void Timeline::hit(const Occasion& at, std::string_view subsystem, std::string_view name,
                   const HitFields& fields, const RawStack* stack) {
  Impl& self = *impl_;
  Scene scene{.at = self.advance(at, true),
              .in_interrupt = at.in_interrupt,
              .fields = fields,
              .stack = stack};
  trace::Sink& sink = self.outlet.trace();
  const KnownEvent& event = self.event_named(subsystem, name, fields);
  const Role role = event.meaning.role;
  std::optional<Tid> kernel_id;
  if (event.has_common_fields) {
    kernel_id = as_tid(fields.number("common_pid"));
    if (const auto flags = fields.number("common_flags"))
      scene.in_interrupt = (*flags & kInInterrupt) != 0;
  }
  if (role == Role::context_switch) kernel_id = as_tid(either(fields, "prev_pid", "prev_tid"));
  if (role == Role::exit || role == Role::exec) kernel_id = as_tid(either(fields, "pid", "tid"));

  const std::optional<Tid> tid = self.current_of(at, scene.at, kernel_id);
  scene.idle = tid == trace::kIdle;
  if (tid && role == Role::none && self.scheduler.has_just_left(scene.at, *tid)) {
    scene.task = self.roster.find(*tid);
  } else if (scene.idle) {
    self.scheduler.seen(scene.at, nullptr);
  } else if (tid) {
    scene.task = &self.task_at(at, scene.at, *tid, false);
    self.scheduler.seen(scene.at, scene.task, self.comeback_at(*scene.task, role, fields));
  }

  self.json.clear();
  fields.append_json(self.json);
  // As the file has it: a task outside perf's pid namespace has the id 0 there.
  const Tid shown = at.tid == trace::kIdle ? trace::kIdle
                    : at.tid == Tid{-1}    ? kDyingTid
                                           : tid.value_or(trace::kOther);
  sink.on(trace::Hit{std::clamp(at.ts, self.start.value_or(0), self.now), scene.at.cpu, shown,
                     subsystem, name, self.json});
  if (scene.task != nullptr && stack != nullptr && is_worth_counting(role, *stack)) {
    self.json.assign(subsystem).append(subsystem.empty() ? "" : ":").append(name);
    self.outlet.sink().on(
        Sample{scene.at.ts, 1, scene.task->tid, State::running, *stack, self.json});
  }
  self.interpret(scene, event.meaning);
}

void Timeline::expect_no_switches() { impl_->accounts.expect_no_switches(); }

void Timeline::sample(const Occasion& at, std::string_view event, std::int64_t weight, State state,
                      const RawStack& stack) {
  Impl& self = *impl_;
  const Moment moment = self.advance(at, false);
  const std::optional<Tid> tid = real_tid(at) ? self.current_of(at, moment, {}) : std::nullopt;
  Task* task = nullptr;
  if (!tid || tid == trace::kIdle) {
    task = &self.stand_in(at, moment, tid.has_value());
    if (!self.outlet.is_trace()) task->last_seen = moment.ts;
  } else {
    task = &self.task_at(at, moment, *tid, true);
    task->followed = true;
    if (counts_switches(event)) task->last_switch_sample = {moment.ts, SavedStack(&stack)};
    if (state == State::running && !self.scheduler.has_just_left(moment, *tid)) {
      const bool is_cpu_time = measures_cpu_time(event);
      self.scheduler.seen(moment, task, {.just_now = is_cpu_time});
      if (is_cpu_time) self.accounts.sample(*task, moment.ts, stack);
    }
  }
  task->has_profile = true;
  const Nanos ts = std::clamp(at.ts, self.start.value_or(0), self.now);
  self.outlet.sink().on(Sample{ts, weight, task->tid, state, stack, event});
}

void Timeline::switched_out(const Occasion& at, bool preempted, std::optional<Tid> next) {
  Impl& self = *impl_;
  const Moment moment = self.advance(at, true);
  // A task that is dying has no id any more.
  const std::optional<Tid> tid = self.current_of(at, moment, {});
  if (self.has_switch_tracepoint || !tid) return;
  Task* task = tid == trace::kIdle ? nullptr : &self.task_at(at, moment, *tid, false);
  self.scheduler.seen(moment, task);
  Departure departure{preempted ? State::runnable : State::sleeping};
  SavedStack stack;
  if (task != nullptr) {
    const CpuSample sample = std::exchange(task->last_switch_sample, {});
    if (moment.ts - sample.ts < kLongestSwitch) stack = sample.stack;
    if (task->exiting && !preempted) departure = {};
  }
  if (next && *next < trace::kIdle) next.reset();
  self.scheduler.switched(moment, task, departure, std::move(stack), next, {});
}

void Timeline::switched_in(const Occasion& at) {
  Impl& self = *impl_;
  const Moment moment = self.advance(at, true);
  const std::optional<Tid> tid = real_tid(at) ? self.current_of(at, moment, {}) : std::nullopt;
  if (!tid || tid == trace::kIdle) return;
  self.scheduler.switched_in(moment, self.task_at(at, moment, *tid, false));
}

void Timeline::named(Pid pid, Tid tid, std::string_view name) {
  impl_->lifetimes.named(pid, tid, name);
}

void Timeline::forked(Nanos ts, Tid parent, Pid pid, Tid tid) {
  // perf makes up a record without a time for each thread that exists as it starts.
  impl_->lifetimes.forked(parent, pid, tid, ts <= impl_->start.value_or(ts));
}

void Timeline::exited(Nanos ts, Tid tid) {
  Impl& self = *impl_;
  if (!self.start) return;
  // Its life ends with its last event, so that the same trace reads alike without this record.
  const Task* task = self.roster.find(self.roster.of_local_id(tid));
  const bool is_known = task != nullptr && task->doomed && task->state == State::running;
  self.lifetimes.exited(is_known ? task->last_seen : self.advance({.ts = ts}, false).ts, tid);
}

void Timeline::lost(Nanos ts, std::optional<std::uint32_t> cpu, std::uint64_t count) {
  Impl& self = *impl_;
  self.outlet.sink().on(Loss{"events that the file's recorder lost", count,
                             "record fewer events, or with larger buffers"});
  if (!self.start || !self.outlet.is_trace()) return;
  const Moment moment = self.advance({.ts = ts, .cpu = cpu}, false);
  self.interrupts.leave_all(moment.cpu);
  self.scheduler.lost(moment.ts, moment.cpu == trace::kNoCpu ? std::nullopt : cpu);
}

Nanos Timeline::finish() {
  Impl& self = *impl_;
  if (!self.start) self.advance({}, false);
  for (auto& [tid, task] : self.roster.all()) {
    if (!task.exiting && !task.doomed) self.calls.abandon(self.now, task);
  }
  self.scheduler.finish(self.now, self.calls.sees_exits());
  self.calls.report_unended();
  self.outlet.sink().on(Loss{"system call events that name no thread", self.calls_of_nobody,
                             "print the field tid, or record sched_switch too"});
  self.requests.finish();
  self.state_facts();
  return self.now;
}

}  // namespace dwell
