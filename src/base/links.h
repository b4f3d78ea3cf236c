// Paths that root may act on. Whoever can write to a folder on the way can plant a symbolic link
// there, and the kernel's fs.protected_symlinks covers only sticky folders such as /tmp.
#pragma once

#include <string>

#include "base/fd.h"

namespace dwell {

// An O_PATH descriptor of what is there; on failure errno has the cause. As root, throws Error if
// the way leads through a symbolic link of another user.
Fd resolve_trusted(const std::string& path);

}  // namespace dwell
