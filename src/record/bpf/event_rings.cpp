#include "record/bpf/event_rings.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include "record/devices.h"

namespace dwell::bpf {
namespace {

static_assert(raw(trace::kIdle) == DW_IDLE_TID && raw(trace::kOther) == DW_OTHER_TID);
static_assert(DW_BY_IRQ == static_cast<int>(WakerKind::irq));

std::string_view interrupt_name(const dw_event& event) {
  constexpr std::array<std::string_view, 10> kSoft{
      "HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"};
  if (event.small == DW_IRQ_SOFT) {
    return static_cast<std::size_t>(event.tid) < kSoft.size() ? kSoft[event.tid] : "softirq";
  }
  if (event.small == DW_IRQ_DEVICE) return reinterpret_cast<const char*>(event.data + 1);
  switch (event.tid) {  // asm/irq_vectors.h
    case 0xec: return "local_timer";
    case 0xf6: return "irq_work";
    case 0xfb: return "call_function_single";
    case 0xfc: return "call_function";
    case 0xfd: return "reschedule";
    default: return "vector";
  }
}

trace::BlockRequest block_request(const dw_event& event) {
  constexpr std::array<std::string_view, 4> kOps{"read", "write", "flush", "discard"};
  const auto& [queued, dispatched, device, bytes, unused1, unused2] = event.data;
  return {.dur = static_cast<Nanos>(event.ts - dispatched),
          .queue_ns = queued != 0 ? std::optional<Nanos>(dispatched - queued) : std::nullopt,
          .device = makedev(static_cast<unsigned>(device >> 32), static_cast<unsigned>(device)),
          .op = event.small < kOps.size() ? kOps[event.small] : "other",
          .bytes = static_cast<std::uint32_t>(bytes),
          .tid = event.tid == DW_IDLE_TID ? trace::kOther : Tid{event.tid}};
}

trace::SyscallEnter syscall_entry(const dw_event& event) {
  trace::SyscallEnter entry{
      .tid = Tid{event.tid},
      .abi = (event.small & DW_CALL_32_BIT) != 0 ? SyscallAbi::x86 : SyscallAbi::x86_64,
      .number = event.small & DW_CALL_NUMBER,
      .clipped = (event.small & DW_CALL_CLIPPED) != 0};
  std::memcpy(entry.arguments.data(), event.data, sizeof event.data);
  return entry;
}

}  // namespace

EventRings::EventRings(const EventMemory& memory, trace::Sink& sink)
    : memory_(memory), sink_(sink), read_(memory.cpus) {}

const dw_event* EventRings::next_of(unsigned cpu, Nanos ts) const {
  const std::uint64_t place = read_[cpu];
  dw_event& event = memory_.events[(std::uint64_t{cpu} << memory_.bits) +
                                   (place & ((std::uint64_t{1} << memory_.bits) - 1))];
  const auto lap = static_cast<std::uint8_t>((place >> memory_.bits) + 1);
  const bool ready = std::atomic_ref(event.lap).load(std::memory_order_acquire) == lap;
  return ready && static_cast<Nanos>(event.ts) <= ts ? &event : nullptr;
}

void EventRings::catch_up(Nanos ts) {
  constexpr std::uint64_t kPublishEvery = 1024;
  const auto publish = [&](unsigned cpu) {
    std::atomic_ref(memory_.tails[cpu].events).store(read_[cpu], std::memory_order_release);
  };
  const auto offer = [&](unsigned cpu) {
    const dw_event* event = next_of(cpu, ts);
    if (event == nullptr) return;
    heap_.emplace_back(event->ts, cpu);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  };
  for (unsigned cpu = 0; cpu < memory_.cpus; ++cpu) offer(cpu);
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
    const unsigned cpu = heap_.back().second;
    heap_.pop_back();
    const Nanos limit = heap_.empty() ? ts : heap_.front().first;
    while (const dw_event* event = next_of(cpu, limit)) {
      pass_on(*event, cpu);
      if (++read_[cpu] % kPublishEvery == 0) publish(cpu);
    }
    offer(cpu);
  }
}

void EventRings::finish(Nanos end) {
  for (unsigned cpu = 0; cpu < memory_.cpus; ++cpu) {
    if (memory_.tails[cpu].overflowed != 0) sink_.on(trace::Event{end, cpu, trace::Gap{}});
  }
}

void EventRings::pass_on(const dw_event& event, unsigned cpu) {
  const auto send = [&](const auto& body) {
    sink_.on(trace::Event{static_cast<Nanos>(event.ts), cpu, body});
  };
  const Tid tid{event.tid};
  const auto word = [&](int index) { return static_cast<std::uint32_t>(event.data[index]); };
  switch (event.type) {
    case DW_EVENT_SWITCH:
      return send(trace::Switch{
          tid, static_cast<Tid>(word(0)),
          event.small == DW_NO_STATE ? std::nullopt : std::optional(kStates.at(event.small))});
    case DW_EVENT_FOUND: return send(trace::Found{tid, kStates.at(event.small), word(0)});
    case DW_EVENT_WAKEUP:
      return send(trace::Wakeup{tid, static_cast<Tid>(word(0)), static_cast<WakerKind>(event.small),
                                word(1), word(2) != 0});
    case DW_EVENT_MIGRATION: return send(trace::Migration{tid, word(0)});
    case DW_EVENT_AFFINITY: {
      // What lies past the possible CPUs is not part of the kernel's mask.
      std::array<std::uint64_t, DW_EVENT_WORDS> mask{};
      const unsigned cpus = std::min<unsigned>(memory_.cpus, 64 * DW_EVENT_WORDS);
      std::memcpy(mask.data(), event.data, sizeof mask);
      if (cpus % 64 != 0) mask[cpus / 64] &= (std::uint64_t{1} << (cpus % 64)) - 1;
      return send(trace::Affinity{tid, std::span(mask).first((cpus + 63) / 64)});
    }
    case DW_EVENT_ENTER: return send(syscall_entry(event));
    case DW_EVENT_EXIT: return send(trace::SyscallExit{tid, static_cast<Nanos>(event.data[0])});
    case DW_EVENT_IRQ:
      return send(trace::Interrupt{
          static_cast<Nanos>(event.ts - event.data[0]),
          event.small == DW_IRQ_SOFT ? trace::InterruptKind::soft : trace::InterruptKind::hard,
          interrupt_name(event)});
    case DW_EVENT_BLOCK: {
      const trace::BlockRequest request = block_request(event);
      if (disks_.insert(request.device).second) report_disk(request.device, sink_);
      return send(request);
    }
    default: return send(trace::Gap{});
  }
}

}  // namespace dwell::bpf
