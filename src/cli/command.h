// A subcommand, declared as data. The parser, --help and the command reference are made from it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace dwell {

struct Option {
  std::string names;  // "-o,--output", or "FILE" for a positional argument.
  std::string value;  // The value's name in the help; empty for a flag or a positional argument.
  std::string help;
  std::vector<std::string> choices;  // If any, the only values allowed.
  bool repeatable = false;
};

// What was given, by an option's last name: "--output", "FILE".
class Arguments {
 public:
  std::map<std::string, std::vector<std::string>> values;  // A flag that was given has one entry.
  std::vector<std::string> trailing;                       // See Command::trailing.

  bool has(const std::string& name) const;
  std::optional<std::string> text(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  // These throw UsageError.
  std::optional<Nanos> duration(const std::string& name) const;
  std::optional<long> integer(const std::string& name, long least, long most) const;
  std::vector<int> ids(const std::string& name) const;  // "12,34", and repeats of the option.
};

struct Example {
  std::string command;
  std::string purpose;
};

struct Command {
  std::string name;
  std::string summary;      // One line.
  std::string description;  // A paragraph or two.
  std::vector<Option> options;
  // Not empty: the name of the words that follow "--" or the first positional word, which are
  // passed on untouched.
  std::string trailing;
  std::vector<Example> examples;
  std::function<int(const Arguments&)> run;  // Returns the exit status, or throws Error.
};

// In the order of the help. Each is made by NAME_command() in NAME_command.cpp.
std::vector<Command> all_commands();

}  // namespace dwell
