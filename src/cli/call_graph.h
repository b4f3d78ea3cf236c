// The [call-graph] settings in the terms of the analyses.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "analysis/call_tree.h"
#include "cli/config.h"
#include "cli/reading.h"

namespace dwell {

Detail detail_of(const CallGraphSettings& settings);
std::size_t limit_of(const CallGraphSettings& settings);

// FILE, the command's own options, the named [call-graph] flags and the filters, in that order.
std::vector<Option> reading_options(std::vector<Option> own,
                                    std::initializer_list<std::string_view> call_graph_flags);

// For output that has no place to name its event: says on stderr which it is, and which others
// there are. It is silent if the file has only wall time.
void announce_event(const Recording& recording, const SampledEvent& event);

// Warns of what the profile lacks: any stack at all, or those of negative weight.
void explain_gaps(const Reading& reading, const Profile& profile);

}  // namespace dwell
