// Frames that stand for something other than code.
#pragma once

#include <string_view>

namespace dwell::frame_names {

// The root of a stack that does not reach its real root.
inline constexpr std::string_view kTruncated = "[truncated]";
// Time in a known state for which the backend could take no stack.
inline constexpr std::string_view kNoStack = "[no stack]";
// The total of the waits that --min-wait dropped.
inline constexpr std::string_view kShortWaits = "[short waits]";
// Time whose record was lost; `losses` has the cause.
inline constexpr std::string_view kLost = "[lost]";
// A waker that is no target. Nothing else is kept of it.
inline constexpr std::string_view kOther = "[other]";
// Ends the name of every kernel frame.
inline constexpr std::string_view kKernelSuffix = "_[k]";

// Whether it is a name and that suffix.
constexpr bool is_marked_as_kernel(std::string_view text) {
  return text.size() > kKernelSuffix.size() && text.ends_with(kKernelSuffix);
}

}  // namespace dwell::frame_names
