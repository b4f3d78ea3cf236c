// The text of --help.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace dwell {

// Wraps each paragraph of `text`, and puts an empty line before it.
std::string paragraphs(std::string_view text);

std::string program_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

}  // namespace dwell
