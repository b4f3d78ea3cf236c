// Files without a name, which go with the process however it ends.
#pragma once

#include <string>

#include "base/error.h"
#include "base/fd.h"

namespace dwell {

// TMPDIR, or /tmp.
std::string temporary_folder();

// An empty one in that folder, to read and write. Throws Error.
Fd temporary_file();

// For an errno value from making or filling one.
Error temporary_failure(int error);

// What opens the descriptor's file again, even if that has no name.
std::string path_of_descriptor(const Fd& fd);

}  // namespace dwell
