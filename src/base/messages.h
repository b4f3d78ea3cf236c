// What dwell says on stderr. Safe to call from any thread; the text is made printable here.
#pragma once

#include <string_view>

namespace dwell {

// "dwell: MESSAGE", and "  try: REMEDY" for each line of the remedy.
void say(std::string_view message, std::string_view remedy = {});

// The same as "dwell: warning: MESSAGE", once for each distinct message among the last thousand or
// so. The other arguments are the place of the call; clang 14 has no std::source_location.
void warn(std::string_view message, std::string_view remedy = {},
          const char* file = __builtin_FILE(), int line = __builtin_LINE());

// From now on, warnings with one place and one remedy are given once, whatever files they name.
// For a process that meets new files for months.
void warn_once_per_cause();

// A line that the next one overwrites, only on a terminal. An empty text erases it.
void show_progress(std::string_view text);

}  // namespace dwell
