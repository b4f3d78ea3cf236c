// The text of --help.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace dwell {

std::string program_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

}  // namespace dwell
