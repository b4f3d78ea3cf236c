// The one decoder of the kernel's perf records (linux/perf_event.h).
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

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
};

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

struct Switch {
  bool out = false;
  bool preempted = false;
};

struct CpuSample {
  std::uint64_t ip = 0;
  std::uint64_t period = 0;
  Bytes callchain;      // 64-bit entries, context markers among them.
  Registers registers;  // Empty unless the task is a 64-bit one.
  Bytes stack;          // The part that the kernel could copy.
  Bytes raw;            // A tracepoint's fields.
};

// The kernel paused sampling because it took too long.
struct Throttle {};

struct Record {
  Nanos ts = 0;
  Pid pid{};  // The task that was running.
  Tid tid{};
  std::uint32_t cpu = 0;
  // monostate for a type that dwell has no use for.
  std::variant<std::monostate, Mapping, Comm, TaskFork, TaskExit, Lost, Switch, CpuSample, Throttle>
      body;
};

// `bytes` is one record with its header, and the result points into it. Nothing if it is damaged,
// or holds sample fields that this decoder cannot pass over.
std::optional<Record> decode(Bytes bytes, const Layout& layout);

// The sample_regs_user mask for all of Registers.
std::uint64_t general_registers();

}  // namespace dwell::perf
