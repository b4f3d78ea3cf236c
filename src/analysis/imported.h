// What an imported file lacks. A live trace has every kind of event, and a file only those that
// someone enabled: so there an empty table says nothing of what happened.
#pragma once

#include <cstdint>
#include <string_view>

#include "store/recording.h"

namespace dwell {

enum class EventKind : std::uint8_t { switches, cpus, wakeups, calls, interrupts, requests };

// True for any recording that dwell made itself.
bool file_has(const Recording& recording, EventKind kind);

// Throws an Error that says what to enable.
void need_in_file(const Recording& recording, std::string_view who, EventKind kind);

// Whether it is an import whose waits have no stacks.
bool lacks_stacks(const Recording& recording);

}  // namespace dwell
