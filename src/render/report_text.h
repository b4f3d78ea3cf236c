// The report, for people.
#pragma once

#include "analysis/report.h"
#include "render/page.h"

namespace dwell {

// About 40 lines: what was recorded, the findings, time by state, and the heaviest places.
void write_first_screen(const Profile& profile, const Report& report, Page& page);

// The call tree; for the flat shape, the functions and the stacks.
void write_calls(const Profile& profile, const Report& report, Page& page);

}  // namespace dwell
