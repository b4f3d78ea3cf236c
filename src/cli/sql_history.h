// The file in which the SQL prompt remembers queries.
#pragma once

#include "base/fd.h"

namespace dwell {

// Invalid if there is none to use. As root, one that another user has linked to is passed over with
// a warning.
Fd sql_history_file(bool create);

}  // namespace dwell
