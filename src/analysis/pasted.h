// The parts of the commands that dwell suggests, so that each works when it is pasted.
#pragma once

#include <string>
#include <string_view>

#include "base/time.h"

namespace dwell {

// Quoted for the shell, and never like an option.
std::string file_word(const std::string& path);

// "dwell why run.dwell", or "dwell why" for the default file.
std::string command_on(std::string_view command, const std::string& path);

// For --from and --to: "1.25s". It is exact, and `ts` is not negative.
std::string offset_word(Nanos ts);

}  // namespace dwell
