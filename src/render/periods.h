// What the output of `idle` and of `io` share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/periods.h"
#include "base/json.h"
#include "render/page.h"
#include "render/plot.h"

namespace dwell {

// The file and its target, the filters, and a warning if trace events were lost.
void write_trace_origin(const Recording& recording, const std::string& filters, Page& page);

// "3 gaps, 301 ms in all: 101 ms at 44.0 ms, …", with as many as fit. `periods` is not empty.
void write_periods(std::size_t indent, const std::vector<Period>& periods, std::string_view noun,
                   std::string_view plural, Page& page);

// One line: the lead, then "sleeping in poll  serve ← main  [3 × worker-*]". The state is left out
// if it is the one that goes without saying.
void write_activity(const std::string& lead, const Activity& activity, std::string_view usual_state,
                    Page& page);

// "dwell COMMAND FILE --from 1.2s --to 1.35s".
std::string zoom_command(const Recording& recording, std::string_view command, Period period);

struct Block {
  Page page;
  std::vector<Period> periods;
};

// Appends, in their order, the blocks with the most time that fit in `lines`, and one at least.
// Returns the periods of those.
std::vector<Period> append_heaviest(const std::vector<Block>& blocks, std::size_t lines,
                                    Page& page);

void write_json(JsonWriter& json, std::string_view key, const std::vector<Period>& periods);
void write_json(JsonWriter& json, std::string_view key, const std::vector<Activity>& activities);

// A time axis over the windows, and these periods marked.
Plot plot_over(const std::vector<Period>& windows, const std::vector<Period>& marked);

}  // namespace dwell
