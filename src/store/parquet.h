// Parquet from a database that may touch no file.
#pragma once

#include <string>

#include "store/database.h"

namespace dwell {

// A second database does the writing. It is handed the answer's values, piece by piece, and sees
// neither the query nor the recording, so neither gains its access to files. Throws DatabaseError
// for a failure of the source, and Error for one of the output.
void copy_to_parquet(const Database& source, const std::string& select, const std::string& path);

}  // namespace dwell
