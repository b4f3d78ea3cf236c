// The [call-graph] settings in the terms of the analyses.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "analysis/call_tree.h"
#include "cli/config.h"

namespace dwell {

Detail detail_of(const CallGraphSettings& settings);
std::size_t limit_of(const CallGraphSettings& settings);

// FILE, the command's own options, the named [call-graph] flags and the filters, in that order.
std::vector<Option> reading_options(const std::vector<Option>& own,
                                    std::initializer_list<std::string_view> call_graph_flags);

}  // namespace dwell
