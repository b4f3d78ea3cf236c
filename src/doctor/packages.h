// Which Debian package a file came from.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace dwell::doctor {

// By path, for those that a package owns. Reads dpkg's lists below `root` ("" for our own), so it
// serves a container whose dpkg cannot be run from here.
std::map<std::string, std::string> owning_packages(const std::string& root,
                                                   const std::vector<std::string>& paths);

std::string debug_package_of(const std::string& package);

}  // namespace dwell::doctor
