// The work of the decoding process: the events of all streams, merged by time, as wire records.
#pragma once

#include <span>

#include "read/ctf/folders.h"
#include "read/ctf/wire.h"

namespace dwell::ctf {

// Loads libbabeltrace2, which most commands never need. Throws Error.
void load_library();

// After load_library(). Those before 2.1 do not.
bool library_reads_ctf2();

// After load_library(). Throws Error.
void decode(std::span<const TraceFolder> traces, WireWriter& out);

}  // namespace dwell::ctf
