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
// Those whose names have two words, of which this is the first.
std::vector<Command> commands_in_group(const std::string& word,
                                       const std::vector<Command>& commands);
std::string group_help(const std::string& word, const std::vector<Command>& group);
std::string command_help(const Command& command);

}  // namespace dwell
