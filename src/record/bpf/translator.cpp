#include "record/bpf/translator.h"

#include <array>
#include <cstring>
#include <utility>

#include "model/frame_names.h"

namespace dwell::bpf {
namespace {

static_assert(DW_STATES == kStates.size() && DW_STOPPED == static_cast<int>(State::stopped));

template <class Record>
const Record& view_as(Bytes bytes) {
  return *reinterpret_cast<const Record*>(bytes.data());
}

Nanos nanos(std::uint64_t value) { return static_cast<Nanos>(value); }
Pid pid_of(const dw_header& header) { return static_cast<Pid>(header.pid); }
Tid tid_of(const dw_header& header) { return static_cast<Tid>(header.tid); }

bool is_32_bit(const dw_registers& saved) {
  constexpr std::uint16_t kUser32CodeSegment = 0x23;
  return static_cast<std::uint16_t>(saved.cs) == kUser32CodeSegment;
}

Registers registers_of(const dw_registers& saved) {
  const std::array<std::uint64_t, kRegisterCount> in_dwarf_order{
      saved.ax,  saved.dx,  saved.cx,  saved.bx,  saved.si,  saved.di,
      saved.bp,  saved.sp,  saved.r8,  saved.r9,  saved.r10, saved.r11,
      saved.r12, saved.r13, saved.r14, saved.r15, saved.ip};
  Registers registers;
  for (unsigned reg = 0; reg < kRegisterCount; ++reg) {
    registers.set(static_cast<Reg>(reg), in_dwarf_order[reg]);
  }
  return registers;
}

RawStack stack_of(Bytes bytes, const MappingFeed& mappings) {
  const auto& record = view_as<dw_stack>(bytes);
  RawStack stack{.ts = nanos(record.header.ts)};
  if ((record.header.flags & DW_NO_STACK) != 0) {
    stack.placeholder = frame_names::kNoStack;
    return stack;
  }
  stack.kernel_addresses = {reinterpret_cast<const std::uint64_t*>(record.kernel),
                            record.kernel_depth};
  if (record.header.pid == 0) {
    stack.placeholder = frame_names::kOther;
  } else if ((record.header.flags & DW_HAS_USER) != 0) {
    if (mappings.is_in_doubt(stack.ts)) stack.placeholder = frame_names::kLost;
    stack.registers = registers_of(record.registers);
    // The unwinder would misread a 32-bit stack; without bytes it is marked as cut.
    if (!is_32_bit(record.registers)) stack.user_bytes = bytes.subspan(sizeof record);
  }
  return stack;
}

std::optional<Syscall> syscall_of(const dw_stack& record) {
  const dw_registers& saved = record.registers;
  // It is -1 if an interrupt or a fault brought the thread into the kernel.
  const auto number = static_cast<std::int32_t>(saved.orig_ax);
  if ((record.header.flags & (DW_HAS_USER | DW_NO_STACK)) != DW_HAS_USER || number < 0) {
    return std::nullopt;
  }
  return is_32_bit(saved) ? Syscall{SyscallAbi::x86, number, saved.bx}
                          : Syscall{SyscallAbi::x86_64, number, saved.di};
}

Waker waker_of(Bytes bytes, const MappingFeed& mappings) {
  const auto& header = view_as<dw_header>(bytes);
  Waker waker{.stack = stack_of(bytes, mappings)};
  if (header.pid != 0) {
    waker.pid = pid_of(header);
    waker.tid = tid_of(header);
  }
  return waker;
}

}  // namespace

void Translator::receive(Bytes bytes) {
  const auto& header = view_as<dw_header>(bytes);
  mappings_.catch_up(nanos(header.ts));
  // Not those of its own moment: they may be the first of a thread that this record introduces.
  if (events_ != nullptr) events_->catch_up(nanos(header.ts) - 1);
  if ((header.flags & DW_PREVIEW) != 0) return on_preview(bytes);
  Thread* thread = header.pid != 0 ? thread_for(header) : nullptr;
  if ((header.flags & DW_NEW_CODE) != 0) {
    mappings_.code_changed(pid_of(header), view_as<dw_stack>(bytes).code_pages, nanos(header.ts));
  }
  if (header.type == DW_WAKER) {
    const auto sleeper = threads_.find(static_cast<Tid>(view_as<dw_stack>(bytes).wait.tid));
    if (sleeper != threads_.end()) sleeper->second.waker.assign(bytes.begin(), bytes.end());
  } else if (thread == nullptr) {
    return;
  } else if (header.type == DW_TOTALS) {
    on_totals(view_as<dw_totals>(bytes), *thread);
  } else if (header.type == DW_WAIT) {
    on_wait(bytes, *thread);
  } else if (header.type == DW_CALL) {
    on_call(bytes);
  } else {
    sink_.on(Sample{.ts = nanos(header.ts),
                    .weight = nanos(view_as<dw_stack>(bytes).wait.weight),
                    .tid = tid_of(header),
                    .stack = stack_of(bytes, mappings_)});
  }
}

// Null for the last words of a thread whose tid another has taken over.
Translator::Thread* Translator::thread_for(const dw_header& header) {
  const std::string_view name(header.name, strnlen(header.name, sizeof header.name));
  const auto [entry, is_new] = threads_.try_emplace(tid_of(header));
  Thread& thread = entry->second;
  if (header.born < thread.born) return nullptr;
  if (header.born > thread.born) {
    const Pid pid = pid_of(header);
    ++threads_in_process_[pid];
    if (!is_new) leave_process(thread.pid);
    thread = {pid, header.born, std::string(name), nanos(header.born)};
    mappings_.process_appeared(pid, nanos(header.born));
    sink_.on(ThreadStart{nanos(header.born), pid, tid_of(header), name});
  } else if (name != thread.name) {
    thread.name = name;
    sink_.on(ThreadName{tid_of(header), name});
  }
  return &thread;
}

void Translator::leave_process(Pid pid) {
  if (--threads_in_process_[pid] > 0) return;
  threads_in_process_.erase(pid);
  mappings_.process_ended(pid);
}

void Translator::on_preview(Bytes bytes) {
  const auto& header = view_as<dw_header>(bytes);
  ++previews_;
  // Its last totals may have overtaken this record.
  const auto known = threads_.find(tid_of(header));
  if (known == threads_.end() || known->second.born != header.born) return;
  const Thread& thread = *thread_for(header);
  if (header.type == DW_TOTALS) return send_totals(view_as<dw_totals>(bytes), thread, *aside_);
  aside_->on(wait_of(bytes, thread));
}

void Translator::send_totals(const dw_totals& record, const Thread& thread, Sink& sink) {
  const dw_header& header = record.header;
  const Tid tid = tid_of(header);
  const auto report_since_last = [&](std::uint64_t ns, State state, std::string_view frame) {
    if (ns == 0) return;
    sink.on(Sample{thread.reported_to, nanos(ns), tid, state, {.placeholder = frame}});
  };
  ThreadTimes times{.ts = nanos(header.ts), .tid = tid, .last = (header.flags & DW_LAST) != 0};
  for (std::size_t i = 0; i < DW_STATES; ++i) {
    times.totals[kStates[i]] = nanos(record.times.in_state[i]);
    report_since_last(record.times.in_short_waits[i] - thread.reported.in_short_waits[i],
                      kStates[i], frame_names::kShortWaits);
  }
  report_since_last(record.times.lost - thread.reported.lost, State::unknown, frame_names::kLost);
  sink.on(times);
}

void Translator::on_totals(const dw_totals& record, Thread& thread) {
  const dw_header& header = record.header;
  send_totals(record, thread, sink_);
  thread.reported = record.times;
  thread.reported_to = nanos(header.ts);

  const bool execed = (header.flags & DW_EXEC) != 0;
  if ((header.flags & DW_LAST) == 0) {
    if (execed) mappings_.process_execed(thread.pid, nanos(header.ts));
    return;
  }
  if (execed) {
    --threads_in_process_[thread.pid];  // The process goes on, with this as its main thread.
  } else {
    leave_process(thread.pid);
  }
  threads_.erase(tid_of(header));
}

Wait Translator::wait_of(Bytes bytes, const Thread& thread) const {
  const auto& record = view_as<dw_stack>(bytes);
  Wait wait{.ts = nanos(record.wait.start),
            .dur = nanos(record.wait.duration),
            .weight = nanos(record.wait.weight),
            .tid = tid_of(record.header),
            .state = kStates.at(record.wait.state),
            .runqueue_ns = nanos(record.wait.runqueue),
            .throttled_ns = nanos(record.wait.throttled),
            .syscall = syscall_of(record),
            .ended = (record.header.flags & DW_OPEN) == 0,
            .stack = stack_of(bytes, mappings_)};
  // A sleep cannot end without a wake-up, so the kernel did not report this one.
  if (wait.ended && record.wait.runqueue == 0) wait.runqueue_ns.reset();
  const std::vector<std::byte>& waker = thread.waker;
  if (!waker.empty() && view_as<dw_stack>(waker).wait.start == record.wait.start) {
    wait.waker = waker_of(waker, mappings_);
  }
  return wait;
}

void Translator::on_wait(Bytes bytes, Thread& thread) {
  const Wait wait = wait_of(bytes, thread);
  sink_.on(wait);
  thread.waker = std::vector<std::byte>();
  if (const std::uint64_t site = view_as<dw_stack>(bytes).site; wait.ended && site != 0) {
    constexpr std::size_t kMostSites = 8192;
    sites_.emplace(site_order_.emplace_back(wait.ts, wait.tid), site);
    if (site_order_.size() > kMostSites) {
      sites_.erase(site_order_.front());
      site_order_.pop_front();
    }
  }
  if (!wait.ended && view_as<dw_stack>(bytes).call_start != 0) on_call(bytes);
}

std::optional<std::uint64_t> Translator::site_of(Tid tid, Nanos ts) const {
  const auto found = sites_.find({ts, tid});
  return found != sites_.end() ? std::optional(found->second) : std::nullopt;
}

// From a call's exit, or from a wait that the recording's end found in a call.
void Translator::on_call(Bytes bytes) {
  const auto& record = view_as<dw_stack>(bytes);
  const std::optional<Syscall> call = syscall_of(record);
  if (!call) return;
  trace::CallStack event{.ts = nanos(record.call_start),
                         .dur = nanos(record.header.ts - record.call_start),
                         .weight = nanos(record.wait.weight),
                         .tid = tid_of(record.header),
                         .syscall = *call,
                         .stack = stack_of(bytes, mappings_)};
  event.stack.kernel_addresses = {};
  if (record.header.type == DW_CALL) event.result = nanos(record.registers.ax);
  sink_.trace().on(event);
}

}  // namespace dwell::bpf
