// Downloads debug files from the servers in DEBUGINFOD_URLS.
#pragma once

#include <optional>
#include <string>

namespace dwell {

// The path of the file in the client's cache. Nothing if the variable is not set or no server has
// the file, and nothing with a warning if a server fails. After a time-out, only the cache is
// consulted for a while. `label` is for the progress line.
std::optional<std::string> fetch_debug_file(const std::string& build_id, const std::string& label);

}  // namespace dwell
