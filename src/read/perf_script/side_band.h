// The PERF_RECORD_ lines of --show-switch-events, --show-task-events and their like.
#pragma once

#include "read/kernel/timeline.h"

namespace dwell::perf_script {

// `record` starts with its name. Returns false if it is unreadable.
bool read_side_band(const Occasion& at, std::string_view record, Timeline& timeline);

}  // namespace dwell::perf_script
