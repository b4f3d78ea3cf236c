// What a recording must hold for an analysis, and the one error for when it does not.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/recording.h"

namespace dwell {

// A trace that dwell records has all of these. An imported one has those that its maker chose.
enum class TraceEvents : std::uint8_t { switches, syscalls, futexes, interrupts, block };

bool is_imported(const Recording& recording);
bool is_trace(const Recording& recording);
// Of the backends, only bpf sees wake-ups, and so wakers and run-queue time.
bool has_wakers(const Recording& recording);
// Whether there is a hit of SUBSYSTEM:EVENT.
bool has_tracepoint(const Recording& recording, std::string_view tracepoint);

// These throw Error unless the predicate holds. `who` is what was asked for, such as "idle" or
// "locks --tree", and `events` what it reads, such as "context switches".
void need_trace(const Recording& recording, std::string_view who, std::string_view events,
                TraceEvents needed = TraceEvents::switches);
void need_wakers(const Recording& recording, std::string_view who);
void need_tracepoint(const Recording& recording, std::string_view who, std::string_view tracepoint);

// The command that records the same target again with `flags`: "sudo dwell record --trace -p 12".
std::string record_command_with(const Recording& recording, std::string_view flags);

}  // namespace dwell
