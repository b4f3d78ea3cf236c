// What dwell says on stderr. Safe to call from any thread; the text is made printable here.
#pragma once

#include <string_view>

namespace dwell {

// "dwell: MESSAGE", and "  try: REMEDY" for each line of the remedy.
void say(std::string_view message, std::string_view remedy = {});

// The same as "dwell: warning: MESSAGE", once for each distinct message.
void warn(std::string_view message, std::string_view remedy = {});

// A line that the next one overwrites, only on a terminal. An empty text erases it.
void show_progress(std::string_view text);

}  // namespace dwell
