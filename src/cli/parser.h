// From the words of a command line to a command's Arguments.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace dwell {

// `words` follow the command's name. Every command also has "--help". Positional arguments are all
// optional here: a command asks for those that it needs. Throws UsageError.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

bool is_positional(const Option& option);

}  // namespace dwell
