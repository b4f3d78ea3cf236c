// What to try in place of a command or an option that does not exist.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace dwell {

// `name` has two words if the first is a group's, as in "fleet tpo".
std::string suggest_command(const std::string& name, const std::vector<Command>& commands);

std::string suggest_option(const std::string& name, const Command& command);

}  // namespace dwell
