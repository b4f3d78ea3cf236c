// Answers a request that holds the user's SQL in a process of its own. Neither an interrupt nor
// DuckDB's memory limit bounds every query, and a crash must not take the server along.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "http/http.h"
#include "store/recording.h"

namespace dwell {

struct QueryLimits {
  Nanos time = 0;
  std::int64_t memory_bytes = 0;  // Resident.
};

QueryLimits default_query_limits();

inline constexpr std::size_t kMostAnswerBytes = 64'000'000;

// Starts this program again with kIsolatedArgument. Returns the route's answer, or nothing once
// `abandoned` says so. Throws what the route threw, or Error for a limit or a crash.
std::optional<std::string> answer_in_child(const std::string& route, const FormFields& fields,
                                           const Recording& recording, const QueryLimits& limits,
                                           const std::function<bool()>& abandoned);

// What passes between the two. The child reads a form of route, path and form from stdin, and has
// the recording as a descriptor. On stdout it writes the answer, or with a failing status a form of
// error and remedy.
inline constexpr std::string_view kIsolatedArgument = "--answer-for-ui";
inline constexpr int kIsolatedRecordingFd = 3;
inline constexpr int kIsolatedFailure = 70;
inline constexpr int kIsolatedWrongUsage = 64;

[[noreturn]] void answer_as_child();

}  // namespace dwell
