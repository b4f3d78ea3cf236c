// A table of the recording as Parquet.
#pragma once

#include <optional>
#include <string>

#include "render/exporting.h"

namespace dwell {

// Without `table`: the samples, each with its thread and its stack spelt out, so that the file
// needs no other. Throws UsageError if there is no such table or view.
void write_parquet(const Recording& recording, const Selection& selection,
                   const std::optional<std::string>& table, const WriteBytes& write);

}  // namespace dwell
