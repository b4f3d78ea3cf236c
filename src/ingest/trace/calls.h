// Matches the entries of system calls to their exits.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ingest/trace/futexes.h"
#include "ingest/trace/traced_thread.h"
#include "model/trace_events.h"

namespace dwell {

class CallTracker {
 public:
  using IdentifyLock = std::function<LockId(Pid, ProcessAddress, Nanos)>;

  CallTracker(TraceRows& rows, FutexMatcher& futexes, IdentifyLock identify_lock);

  void enter(TracedThread& thread, const trace::SyscallEnter& entry, Nanos ts);
  void exit(TracedThread& thread, std::int64_t result, Nanos ts);
  // Ends an open call without a result: the thread has gone, or the rest of the call was not seen.
  void abandon(TracedThread& thread, Nanos ts, bool clipped);

  // From here on, no row refers to arguments of earlier rows, once each thread has been restated.
  void forget_arguments();
  // Writes the arguments and locks of its open call again.
  void restate(TracedThread& thread);

  CallNameId name_id(SyscallAbi abi, std::int32_t number) { return kind_of(abi, number).id; }

 private:
  using Arguments = std::array<std::uint64_t, 6>;

  struct Kind {
    CallNameId id{};
    FutexApi futex = FutexApi::none;
    bool sends = false;
    bool exits = false;
    bool restarts = false;
  };

  const Kind& kind_of(SyscallAbi abi, std::int32_t number);
  ArgumentsId arguments_id(const Arguments& arguments);
  void close(TracedThread& thread, Nanos ts);

  TraceRows& rows_;
  FutexMatcher& futexes_;
  IdentifyLock identify_lock_;
  std::unordered_map<std::int64_t, Kind> kinds_;
  std::unordered_map<std::string, CallNameId> name_ids_;
  // Direct-mapped, so memory is flat. Forgetting an entry costs only a repeated row.
  std::vector<ArgumentsRow> recent_arguments_;
  std::uint32_t argument_rows_ = 0;
};

}  // namespace dwell
