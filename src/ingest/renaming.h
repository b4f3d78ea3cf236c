// Works out what new names for some locations do to a recording's stacks.
#pragma once

#include <vector>

#include "store/recording.h"
#include "store/revision.h"

namespace dwell {

// Stacks split where the locations now differ in name, and merge where they now agree.
Revision rename_locations(const Recording& recording, std::vector<LocationRow> locations);

}  // namespace dwell
