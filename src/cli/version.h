// The text of --version.
#pragma once

#include <string>

namespace dwell {

// The release, the commit, and the version of each stored format.
std::string version_line();

}  // namespace dwell
