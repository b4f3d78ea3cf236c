// The report and call trees, for programs. docs/reading.md describes the fields.
#pragma once

#include <string>

#include "analysis/report.h"

namespace dwell {

std::string report_json(const Profile& profile, const Report& report);

// The root, with its descendants nested under "children".
std::string tree_json(const Profile& profile, const CallTree& tree, bool from_callees);

}  // namespace dwell
