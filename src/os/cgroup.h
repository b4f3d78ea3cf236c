// Control groups of the unified (v2) hierarchy.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.h"

namespace dwell {

// The folder for a path, or for a name as /proc/PID/cgroup shows it. Throws Error.
std::string find_cgroup(const std::string& name);

// The kernel's id for it, which is the folder's inode.
std::uint64_t cgroup_id(const std::string& folder);

// These two include the groups below it.
std::vector<Pid> processes_in_cgroup(const std::string& folder);
bool cgroup_is_populated(const std::string& folder);

}  // namespace dwell
