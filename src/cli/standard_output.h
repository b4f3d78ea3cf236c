// Results on stdout. A closed pipe ends the program quietly; any other failure is an Error.
#pragma once

#include <string_view>

namespace dwell {

// Thrown only where SIGPIPE was inherited as ignored: otherwise the signal has ended the program.
struct ClosedPipe {};

void write_stdout(std::string_view bytes);
void flush_stdout();

// To a file or a pipe. A terminal is no place for an SVG, and neither is /dev/null.
bool stdout_is_redirected();

// Whether results and messages reach one terminal, pipe or file.
bool stdout_is_stderr();

}  // namespace dwell
