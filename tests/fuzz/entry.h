// One run of a reader on bytes that may be anything.
#pragma once

#include <cstdint>
#include <string_view>

#include "read/format.h"

namespace dwell::test {

// Reads them if the format recognises them at all. An Error is a fair answer; it aborts if the
// reader breaks a promise to its sink. Returns the number of samples, waits and trace events.
std::uint64_t fuzz_one(const Format& format, std::string_view bytes);

}  // namespace dwell::test
