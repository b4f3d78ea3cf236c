// Finds how much of a damaged stream of packets can be read.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string_view>

namespace dwell::ctf {

// Whether the parts, one after the other, are a stream that opens.
using StreamJudge = std::function<bool(std::initializer_list<std::string_view> parts)>;

// Returns the length of the longest start of the stream that opens, with the sizes of a cut packet
// put right. Unless it is 0, that start is the last that `accepts` was given.
std::size_t salvage(std::string_view stream, const StreamJudge& accepts);

}  // namespace dwell::ctf
