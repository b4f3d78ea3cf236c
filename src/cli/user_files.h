// A user's own files: where they are, and their text. A path is empty if the user has no home.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// Empty if it is not set.
std::string environment(const char* name);

std::string in_home(const std::string& name);

// dwell's file `name` in the folder that an XDG variable names, or else in `fallback` under home.
std::string xdg_file(const char* variable, const std::string& fallback, const std::string& name);

// UTF-8 with "\n" between lines, however an editor saved it. UTF-16 needs its byte order mark.
std::string plain_text(std::string_view bytes);

}  // namespace dwell
