// Facts about the machine, and about dwell's own rights on it.
#pragma once

#include <string>
#include <vector>

namespace dwell {

std::vector<int> online_cpus();
std::string kernel_release();

// `capability` is a CAP_ constant of linux/capability.h.
bool has_capability(int capability);

// Lifts the soft limit on open files to the hard one. Children started later inherit that.
void allow_many_open_files();

}  // namespace dwell
