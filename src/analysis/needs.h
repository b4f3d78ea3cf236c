// What a recording must hold for an analysis, and the one error for when it does not.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "store/recording.h"

namespace dwell {

// A trace that dwell records has all of these. An imported file has those that its maker enabled,
// so there an empty table says nothing of what happened.
enum class TraceEvents : std::uint8_t {
  switches,
  whole_cpus,
  wakeups,
  syscalls,
  interrupts,
  block
};
using NeededEvents = std::initializer_list<TraceEvents>;

bool is_imported(const Recording& recording);
bool is_trace(const Recording& recording);
// Of the backends, only bpf sees wake-ups, and so wakers and run-queue time.
bool has_wakers(const Recording& recording);
// Whether there is a hit of SUBSYSTEM:EVENT.
bool has_tracepoint(const Recording& recording, std::string_view tracepoint);
// These two are false for any recording that dwell made itself.
bool import_lacks(const Recording& recording, TraceEvents events);
bool import_lacks_stacks(const Recording& recording);

// These throw an Error that says what is lacking and how to record it. `who` is what was asked for,
// such as "idle" or "locks --tree".

// Any recording that dwell made itself passes.
void need_in_import(const Recording& recording, std::string_view who, NeededEvents needed);
// The same, and one of dwell's own must be a trace. `what` is what it would then lack, such as
// "context switches".
void need_trace(const Recording& recording, std::string_view who, std::string_view what,
                NeededEvents needed = {TraceEvents::switches});
void need_futex_wakes(const Recording& recording, std::string_view who);
void need_wakers(const Recording& recording, std::string_view who);
void need_tracepoint(const Recording& recording, std::string_view who, std::string_view tracepoint);

// The command that records the same target again with `flags`: "sudo dwell record --trace -p 12".
std::string record_command_with(const Recording& recording, std::string_view flags);

}  // namespace dwell
