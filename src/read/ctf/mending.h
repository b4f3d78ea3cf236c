// libbabeltrace2 refuses a whole trace for one stream that is cut short, or one stray file. This
// makes a folder that it accepts, with as much of each stream as can be read.
#pragma once

#include <optional>
#include <string>

#include "read/ctf/folders.h"
#include "read/ctf/wire.h"

namespace dwell::ctf {

inline constexpr std::string_view kCutStreams = "streams that are cut short or damaged";
inline constexpr std::string_view kCutRemedy = "copy the trace again, once its session has stopped";

// Why the library does not open the folder. Unset if it does.
std::optional<std::string> refusal_of(const std::string& folder);

// Fills the new folder `mended`, and reports what it leaves out. The trace itself is not changed.
// Throws Error if its metadata cannot be read.
void mend(const TraceFolder& trace, const std::string& mended, WireWriter& out);

}  // namespace dwell::ctf
