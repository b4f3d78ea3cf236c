// The answer of `io`, for a recording that has been through summarise_io(). docs/io.md describes
// it.
#pragma once

#include <string>

#include "analysis/device_io.h"
#include "render/page.h"
#include "render/plot.h"

namespace dwell {

// Unless `all` is set, only the kinds of gap with the most time are shown.
void write_io(const Recording& recording, const IoSummary& summary, bool all, Page& page);
std::string io_json(const Recording& recording, const IoSummary& summary);
// Throws Error if there are no requests.
Plot io_plot(const Recording& recording, const IoSummary& summary);

}  // namespace dwell
