// A command that prints a view of src/analysis, under the shared filters.
#pragma once

#include <string>

#include "cli/command.h"

namespace dwell {

// The help is the view's comment, whose first sentence is the summary.
Command view_command(const std::string& name, const std::string& view);

}  // namespace dwell
