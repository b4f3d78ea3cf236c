// File names, as the shell and the C library resolve them.
#pragma once

#include <string>
#include <vector>

namespace dwell::doctor {

// The paths that match a shell pattern, sorted.
std::vector<std::string> paths_matching(const std::string& pattern);

// Absolute and without symbolic links; unchanged if it does not exist.
std::string real_path(const std::string& path);

}  // namespace dwell::doctor
