// Folders that dwell keeps its own files in.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// Makes it and those above it, unless it exists; a new one is closed to other users. Returns its
// absolute path. Throws Error, which names `option`, unless it can be written.
std::string make_private_folder(const std::string& path, std::string_view option);

}  // namespace dwell
