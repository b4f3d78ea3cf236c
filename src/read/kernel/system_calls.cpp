#include "read/kernel/system_calls.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/sending_calls.h"

namespace dwell::timeline {
namespace {

// Nobody enables so many named events one by one.
constexpr std::size_t kKindsThatMeanAll = 20;
// Above all real numbers but ARM's private ones, and low enough for the table of names.
constexpr std::int64_t kMostCalls = 8192, kArmPrivate = 0xf0000;

SyscallAbi compat_of(SyscallAbi abi) {
  if (abi == SyscallAbi::x86_64) return SyscallAbi::x86;
  return abi == SyscallAbi::aarch64 ? SyscallAbi::arm : SyscallAbi::unknown;
}

}  // namespace

std::optional<Syscall> SystemCalls::call_of(const Meaning& meaning, const HitFields& fields) const {
  if (meaning.call) return meaning.call;
  const std::optional<std::int64_t> number = fields.number("id");
  if (!number) return std::nullopt;
  const bool is_real = *number >= 0 && (*number < kMostCalls || *number >> 4 == kArmPrivate >> 4);
  return Syscall{meaning.compat ? compat_of(abi_) : abi_,
                 is_real ? static_cast<std::int32_t>(*number) : -1};
}

const SystemCalls::Kind& SystemCalls::kind_of(const Syscall& call) {
  const auto [entry, is_new] =
      kinds_.try_emplace(std::int64_t{call.number} * 256 + static_cast<int>(call.abi));
  if (is_new) {
    const std::string name = name_of(call);
    entry->second = {can_send(name), name.find("nanosleep") != name.npos, "sys_" + name};
  }
  return entry->second;
}

bool SystemCalls::is_outside_calls(const Task& task) const {
  return (sees_numbered_ || kinds_.size() >= kKindsThatMeanAll) && task.calls_in_step && !task.call;
}

void SystemCalls::enter(Moment at, Task& task, const Meaning& meaning, const HitFields& fields,
                        const RawStack* stack) {
  std::optional<Syscall> call = call_of(meaning, fields);
  if (!call) return;
  std::array<std::uint64_t, 6> arguments{};
  const std::size_t count = fields.arguments(arguments);
  call->first_argument = arguments[0];

  const CallFamily family = meaning.numbered ? CallFamily::numbered : CallFamily::named;
  if (std::optional<OpenCall>& open = task.call; open && open->family != family && !open->twinned) {
    // The named event may show only the low half of an argument, or none.
    const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    const std::uint32_t first = low(open->syscall.first_argument);
    if (sees_exits_ || count == 0 || first == 0 || first == low(arguments[0])) {
      open->twinned = true;
      return;
    }
  }
  if (task.call) ++unended_;
  sees_numbered_ |= meaning.numbered;
  const Kind& kind = kind_of(*call);
  task.call = {at.ts,      *call,       family,        false,
               kind.sends, kind.sleeps, kind.function, SavedStack(stack)};
  task.calls_in_step = task.calls_seen = true;
  outlet_.send(at.ts, at.cpu,
               trace::SyscallEnter{outlet_.announce(task), call->abi, call->number, arguments});
}

void SystemCalls::exit(Moment at, Task& task, const Meaning& meaning, const HitFields& fields,
                       const RawStack* stack) {
  const std::optional<std::int64_t> result = fields.number("ret");
  if (!result) return;
  sees_exits_ = true;
  // It was under way when the thread was first seen.
  if (!task.calls_seen) {
    if (const std::optional<Syscall> call = call_of(meaning, fields); call && call->number >= 0) {
      kind_of(*call);
      task.call = {task.start, *call};
      outlet_.send(task.start, at.cpu,
                   trace::SyscallEnter{outlet_.announce(task), call->abi, call->number, {}, true});
    }
  }
  task.calls_in_step = task.calls_seen = true;
  const std::optional<OpenCall> call = std::exchange(task.call, std::nullopt);
  if (!call) return;
  outlet_.send(at.ts, at.cpu, trace::SyscallExit{task.tid, *result});
  // The entry's is the better one: after an exec, the exit has the new program's.
  const RawStack caller = call->stack.empty() && stack != nullptr ? *stack : call->stack.view();
  send_stack(at.ts, task, *call, result, caller);
}

void SystemCalls::report_unended() const {
  outlet_.sink().on(
      Loss{"system calls without an exit, whose times run up to the next call", unended_,
           "record the exits too: raw_syscalls:*, or sys_exit_NAME beside sys_enter_NAME"});
}

void SystemCalls::abandon(Nanos ts, Task& task) {
  if (task.call) send_stack(ts, task, *task.call, std::nullopt, task.call->stack.view());
}

void SystemCalls::send_stack(Nanos ts, const Task& task, const OpenCall& call,
                             std::optional<std::int64_t> result, const RawStack& stack) {
  const Nanos dur = ts - call.ts;
  if (dur <= 0 || !has_user_part(stack)) return;
  outlet_.trace().on(
      trace::CallStack{call.ts, dur, dur, task.tid, call.syscall, result, user_part_of(stack)});
}

}  // namespace dwell::timeline
