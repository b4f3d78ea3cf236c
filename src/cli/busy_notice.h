// A sign of life on stderr while a command works on a large recording.
#pragma once

#include <string>

namespace dwell {

// After a second, and until end_busy_notice(), a terminal shows the time spent on `subject`. Not
// where stdout is a pipe, whose reader may be using that terminal.
void begin_busy_notice(const std::string& subject);

// Erases it, if there is one. Whatever writes to stdout does so first.
void end_busy_notice();

}  // namespace dwell
