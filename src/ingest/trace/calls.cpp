#include "ingest/trace/calls.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "ingest/hash.h"
#include "model/sending_calls.h"

namespace dwell {
namespace {

constexpr std::size_t kRecentArguments = 1 << 14;
constexpr std::int64_t kRestartThroughBlock = -516;  // The kernel's ERESTART_RESTARTBLOCK.

FutexApi futex_api_of(std::string_view name) {
  if (name == "futex" || name == "futex_time64") return FutexApi::futex;
  if (name == "futex_wait") return FutexApi::wait;
  if (name == "futex_waitv") return FutexApi::waitv;
  if (name == "futex_wake") return FutexApi::wake;
  return name == "futex_requeue" ? FutexApi::requeue : FutexApi::none;
}

}  // namespace

CallTracker::CallTracker(TraceRows& rows, FutexMatcher& futexes, IdentifyLock identify_lock)
    : rows_(rows),
      futexes_(futexes),
      identify_lock_(std::move(identify_lock)),
      recent_arguments_(kRecentArguments) {}

const CallTracker::Kind& CallTracker::kind_of(SyscallAbi abi, std::int32_t number) {
  Kind& kind = kinds_[std::int64_t{number} * 256 + static_cast<int>(abi)];
  if (kind.id != CallNameId{}) return kind;
  const std::string name = name_of(Syscall{abi, number});
  const auto [entry, is_new] =
      name_ids_.try_emplace(name, static_cast<CallNameId>(name_ids_.size() + 1));
  if (is_new) rows_.call_names.push_back({entry->second, name});
  kind = {entry->second, futex_api_of(name), can_send(name), name.starts_with("exit"),
          name == "restart_syscall"};
  return kind;
}

ArgumentsId CallTracker::arguments_id(const Arguments& arguments) {
  ListHash hash;
  for (const std::uint64_t argument : arguments) hash.add(argument);
  ArgumentsRow& recent = recent_arguments_[hash.value() % kRecentArguments];
  if (recent.id == ArgumentsId{} || recent.values != arguments) {
    recent = {ArgumentsId{++argument_rows_}, arguments};
    rows_.arguments.push_back(recent);
  }
  return recent.id;
}

void CallTracker::enter(TracedThread& thread, const trace::SyscallEnter& entry, Nanos ts) {
  abandon(thread, ts, true);  // Its exit was not seen, so this is only the latest that it can be.
  const Kind& kind = kind_of(entry.abi, entry.number);
  // After a stop, a timed futex wait goes on under another name, with its registers as they were.
  const bool resumes_wait = kind.restarts && thread.futex.role == FutexCall::Role::waits &&
                            thread.call.result == kRestartThroughBlock;
  if (!resumes_wait) {
    thread.futex = decode_futex_call(kind.futex, entry.arguments);
    for (FutexCall::Futex* futex : {&thread.futex.first, &thread.futex.second}) {
      if (raw(futex->address) != 0) futex->lock = identify_lock_(thread.pid, futex->address, ts);
    }
  }
  thread.in_call = true;
  thread.arguments = entry.arguments;
  thread.call_sends = kind.sends;
  thread.call_exits = kind.exits;
  thread.call = {.ts = ts,
                 .off_cpu_ns = entry.clipped ? thread.off_cpu_ns : 0,
                 .thread = thread.id,
                 .arguments = arguments_id(entry.arguments),
                 .name = kind.id,
                 .cpu = thread.cpu,
                 .clipped = entry.clipped};
  futexes_.entered(thread);
}

void CallTracker::exit(TracedThread& thread, std::int64_t result, Nanos ts) {
  if (!thread.in_call) return;
  thread.call.returned = true;
  thread.call.result = result;
  close(thread, ts);
}

void CallTracker::abandon(TracedThread& thread, Nanos ts, bool clipped) {
  if (!thread.in_call) return;
  thread.call.clipped |= clipped;
  if (thread.state != State::running) thread.call.off_cpu_ns += ts - thread.left_cpu;
  close(thread, ts);
}

void CallTracker::forget_arguments() {
  for (ArgumentsRow& recent : recent_arguments_) recent.id = {};
}

void CallTracker::restate(TracedThread& thread) {
  if (!thread.in_call) return;
  thread.call.arguments = arguments_id(thread.arguments);
  for (const FutexCall::Futex& futex : {thread.futex.first, thread.futex.second}) {
    if (raw(futex.address) != 0) identify_lock_(thread.pid, futex.address, thread.call.ts);
  }
}

void CallTracker::close(TracedThread& thread, Nanos ts) {
  CallRow& call = thread.call;
  call.dur = std::max<Nanos>(ts - call.ts, 0);
  call.off_cpu_ns = std::clamp<Nanos>(call.off_cpu_ns, 0, call.dur);
  futexes_.left(thread);
  rows_.calls.push_back(call);
  thread.in_call = false;
}

}  // namespace dwell
