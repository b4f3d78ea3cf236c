// The options that say where the binaries of an imported file are.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "importer/importer.h"

namespace dwell {

// --sysroot and --debug-dir.
std::vector<Option> import_options();

// Throws Error if one of them names no folder.
ImportOptions import_options_of(const Arguments& arguments);

// The values of such an option. Throws likewise.
std::vector<std::string> folders_of(const Arguments& arguments, const std::string& option);

}  // namespace dwell
