// The files of share/ that are made from the commands' definitions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"

namespace dwell::packaging {

// What a page's foot says.
struct Edition {
  std::string version;
  std::string date;
};

// By file name: dwell.1, and a page for each command.
std::map<std::string, std::string> man_pages(const std::vector<Command>& commands,
                                             const Edition& edition);

std::string bash_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);

}  // namespace dwell::packaging
