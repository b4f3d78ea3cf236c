// What `record` and `agent` are to watch.
#pragma once

#include "cli/command.h"
#include "record/live_target.h"

namespace dwell {

Option children_option();

// From --pid and --children, --cgroup, --all or the trailing command. `choices` names those for a
// UsageError.
LiveTarget target_of(const Arguments& arguments, const std::string& choices);

}  // namespace dwell
