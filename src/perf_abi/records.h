// The one decoder of the kernel's perf records (linux/perf_event.h).
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "base/byte_cursor.h"
#include "base/ids.h"
#include "base/registers.h"
#include "base/time.h"
#include "model/events.h"

namespace dwell::perf {

// The fields of perf_event_attr that decide how its records are laid out.
struct Layout {
  std::uint64_t sample_type = 0;
  std::uint64_t user_registers = 0;
  bool sample_id_all = true;
  // The rest are for records from a file.
  std::uint64_t read_format = 0;
  std::uint64_t branch_sample_type = 0;
  bool swapped = false;  // They are in the other byte order.
  bool x86 = true;       // Else only the program counter is taken from the registers...
  unsigned ip_bit = 8;   // ...which has this bit in `user_registers`.
};

// Linux 6.19 added these two.
inline constexpr std::uint32_t kDeferredChainRecord = 22;
inline constexpr std::uint64_t kDeferredContext = -std::uint64_t{640};

// The kernel's own mappings have this pid. Its image's has the address of a symbol for an offset.
inline constexpr Pid kKernelPid{-1};

struct Comm {
  Pid pid{};
  Tid tid{};
  std::string_view name;
  bool exec = false;
};

struct TaskChange {
  Pid pid{};
  Pid parent_pid{};
  Tid tid{};
  Tid parent_tid{};
};
struct TaskFork : TaskChange {};
struct TaskExit : TaskChange {};

struct Lost {
  std::uint64_t count = 0;
};

// The hardware dropped them. Or, without a time, perf's total of all that an event lost.
struct LostSamples {
  std::uint64_t count = 0;
};

struct Switch {
  bool out = false;
  bool preempted = false;
  std::optional<Tid> other;  // Who comes next, or was there before. Only for a whole CPU's events.
};

struct CpuSample {
  std::uint64_t ip = 0;
  std::uint64_t period = 0;
  Bytes callchain;                       // 64-bit entries, context markers among them.
  Registers registers;                   // Empty unless the task is a 64-bit one.
  Bytes stack;                           // The part that the kernel could copy.
  Bytes raw;                             // A tracepoint's fields.
  Bytes counters;                        // For counter_values().
  Bytes branches;                        // From, to and flags, 64 bits each; the latest first.
  std::optional<std::uint64_t> user_ip;  // From the registers, of any architecture.
};

// The user part of the call chains that ended in kDeferredContext and this cookie.
struct DeferredChain {
  std::uint64_t cookie = 0;
  Bytes callchain;
};

// Code that the kernel has made, such as a BPF program.
struct KernelCode {
  ProcessAddress start{};
  std::uint64_t size = 0;
  std::string_view name;
};

// The kernel paused sampling because it took too long.
struct Throttle {};

struct Record {
  Nanos ts = 0;
  Pid pid{};  // The task that was running.
  Tid tid{};
  std::uint32_t cpu = 0;
  std::uint16_t misc = 0;  // The header's flags.
  Bytes build_id;          // Of a Mapping that has one in place of its inode.
  // monostate for a type that dwell has no use for.
  std::variant<std::monostate, Mapping, Comm, TaskFork, TaskExit, Lost, Switch, CpuSample, Throttle,
               LostSamples, DeferredChain, KernelCode>
      body;
};

// `bytes` is one record with its header, and the result points into it. Nothing if it is damaged.
std::optional<Record> decode(Bytes bytes, const Layout& layout);

// These two read no more than they must, and give 0 for a record without the field. All the events
// of one file keep their ids in the same place, so any of their layouts will do for event_id_of().
std::uint64_t event_id_of(Bytes bytes, const Layout& layout);
Nanos time_of(Bytes bytes, const Layout& layout);

struct CounterValue {
  std::uint64_t id = 0;  // 0 if the layout has none.
  std::uint64_t value = 0;
};
// What the event had counted at the time of the sample, or each member of its group.
void counter_values(const CpuSample& sample, const Layout& layout, std::vector<CounterValue>& out);

// The sample_regs_user mask for all of Registers.
std::uint64_t general_registers();

}  // namespace dwell::perf
