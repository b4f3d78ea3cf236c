// What makes two pushes the same: the selected samples, as far as the file itself says what they
// are.
#pragma once

#include <string>

#include "upload/from_recording.h"

namespace dwell::upload {

// It does not depend on the file's name or packing, on `keep_over`, or on which binaries and debug
// files were found. Stores hold ids that are made from it, so it never changes.
std::string source_digest(const Recording& recording, const PushOptions& options);

}  // namespace dwell::upload
