// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace dwell {

// 0 if the whole is.
double percent(Nanos part, Nanos whole);

// "49.0%", and "0.19%" below 1%, where a busy thread lands among hundreds of idle ones.
std::string format_share(Nanos part, Nanos whole);

// "1 thread", "1,204 threads". Without `plural`, an s is added.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});

// "1,204".
std::string with_commas(std::uint64_t number);

}  // namespace dwell
