// Turns either family of system call events, or both, into one entry and one exit for each call.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "read/kernel/fields.h"
#include "read/kernel/meaning.h"
#include "read/kernel/outlet.h"
#include "read/kernel/scheduler.h"

namespace dwell::timeline {

class SystemCalls {
 public:
  explicit SystemCalls(Outlet& outlet) : outlet_(outlet) {}

  void set_abi(SyscallAbi abi) { abi_ = abi; }

  void enter(Moment at, Task& task, const Meaning& meaning, const HitFields& fields,
             const RawStack* stack);
  void exit(Moment at, Task& task, const Meaning& meaning, const HitFields& fields,
            const RawStack* stack);
  // The recording ends with the call open.
  void abandon(Nanos ts, Task& task);

  void report_unended() const;

  bool any() const { return !kinds_.empty(); }
  bool sees_exits() const { return sees_exits_; }
  // Whether the file seems to have every call, and shows this thread to be in none.
  bool is_outside_calls(const Task& task) const;

 private:
  struct Kind {
    bool sends = false;
    bool sleeps = false;
    std::string function;
  };

  std::optional<Syscall> call_of(const Meaning& meaning, const HitFields& fields) const;
  const Kind& kind_of(const Syscall& call);
  void send_stack(Nanos ts, const Task& task, const OpenCall& call,
                  std::optional<std::int64_t> result, const RawStack& stack);

  Outlet& outlet_;
  SyscallAbi abi_ = SyscallAbi::unknown;
  std::unordered_map<std::int64_t, Kind> kinds_;
  std::uint64_t unended_ = 0;
  bool sees_exits_ = false;
  bool sees_numbered_ = false;
};

}  // namespace dwell::timeline
