// A format that dwell reads. Each has a subfolder, and a line in formats.inc.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "read/import.h"
#include "read/input.h"

namespace dwell {

// What a format is recognised by. Never a file's name.
struct Probe {
  std::string_view head;                    // The first 256 KB or so.
  std::span<const std::string_view> lines;  // The whole lines in it, as Lines gives them.
  std::string folder;                       // Not empty: it is this folder, and has no head.
};

// The surest format wins, and among equals the first in formats.inc.
enum class Match : std::uint8_t { no, possible, likely, certain };

struct Format {
  std::string_view name;  // As `meta` and messages give it: "perf.data".
  Match (*recognise)(const Probe& probe);
  // Calls Sink::begin() before any thread's event, and returns the time at which the recording
  // ends. A bad record is counted; it throws Error only if nothing can be read.
  Nanos (*read)(Input& input, Import& import);
};

std::span<const Format> formats();

// Throws an Error that lists the known formats.
const Format& recognise(Input& input);

// Format::read, after which the sink is told of the problems and of any damage to the input.
Nanos read_as(const Format& format, Input& input, Import& import);

}  // namespace dwell
