#include "cli/suggestions.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/shell.h"
#include "base/text.h"
#include "cli/spelling.h"

namespace dwell {
namespace {

// The words of other profilers, and what they mean here.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kHabits{{
    {"run", "record -- COMMAND"},
    {"profile", "record -- COMMAND"},
    {"trace", "record --trace -- COMMAND"},
    {"stat", "report --brief"},
    {"script", "export --format folded"},
    {"sched", "latency --of runqueue"},
    {"convert", "import"},
    {"query", "sql"},
    {"view", "ui"},
    {"version", "--version"},
}};

std::optional<std::string> command_for_file(const std::string& path) {
  struct stat status {};
  // A bare word may name a folder by chance.
  if (path.find_first_of("./") == std::string::npos || stat(path.c_str(), &status) != 0) return {};
  const bool program = S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  return (program ? "record -- " : "report ") + shell_word(path);
}

std::optional<std::string> command_meant(const std::string& name,
                                         const std::vector<Command>& commands) {
  const bool in_group = name.find(' ') != std::string::npos;
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) {
    if (command.name.ends_with(" " + name)) return command.name;
    names.push_back(in_group ? command.name : command.name.substr(0, command.name.find(' ')));
  }
  for (const auto& [habit, meant] : kHabits) {
    if (habit == name) return std::string(meant);
  }
  if (auto meant = command_for_file(name)) return meant;
  if (auto meant = nearest(name, names)) return meant;
  // "flamegraph". After two letters, a match is chance.
  for (const std::string& known : names) {
    if (known.size() > 2 && name.starts_with(known)) return known;
  }
  return {};
}

std::vector<std::string> long_names(const Command& command) {
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    for (const std::string_view name : split(option.names, ',')) {
      if (name.starts_with("--")) names.emplace_back(name);
    }
  }
  return names;
}

std::optional<std::string> option_meant(const std::string& name, const Command& command) {
  const std::string word = name.substr(std::min(name.find_first_not_of('-'), name.size()));
  for (const Option& option : command.options) {
    if (std::count(option.choices.begin(), option.choices.end(), word) != 0) {
      return std::string(split(option.names, ',').back()) + " " + word;
    }
    if (option.names == "FILE" && (word == "i" || word == "input")) {
      return "dwell " + command.name + " FILE";
    }
  }
  if (word.size() < 2) return {};
  std::vector<std::string> known = long_names(command);
  known.emplace_back("--help");
  for (const std::string& option : known) {
    if (option == "--no-" + word || name == "--no-" + option.substr(2)) {
      return "leaving it out, since that is the default; " + option + " does the opposite";
    }
  }
  if (auto meant = nearest("--" + word, known)) return meant;
  for (const std::string& option : known) {
    if (option.ends_with("-" + word)) return option;
  }
  return {};
}

}  // namespace

std::string suggest_command(const std::string& name, const std::vector<Command>& commands) {
  const std::size_t space = name.find(' ');
  const std::string group = space == std::string::npos ? "" : name.substr(0, space + 1);
  return "dwell " + command_meant(name, commands).value_or(group + "--help");
}

std::string suggest_option(const std::string& name, const Command& command) {
  return option_meant(name, command).value_or("dwell " + command.name + " --help");
}

}  // namespace dwell
