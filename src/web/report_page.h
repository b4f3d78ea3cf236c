// The overview and flame graph as one HTML file: the application, with its answers inside.
#pragma once

#include <string>

#include "analysis/selection.h"

namespace dwell {

// The recording has been through apply_selection(). `filters` are as typed.
std::string report_page(const Recording& recording, const Selection& selection,
                        const std::string& filters);

}  // namespace dwell
