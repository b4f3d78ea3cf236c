#include "cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/spelling.h"
#include "cli/suggestions.h"

namespace dwell {
namespace {

std::string key_of(const Option& option) { return std::string(split(option.names, ',').back()); }

std::string help_remedy(const Command& command) { return "dwell " + command.name + " --help"; }

// A query may begin with the comment "-- ", and "-" alone names a stream.
bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && word.find_first_of(" \n") >= word.find('=');
}

[[noreturn]] void reject_option(const Command& command, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  throw UsageError(command.name + " has no option " + name, suggest_option(name, command));
}

[[noreturn]] void reject_missing(const Command& command, const std::string& name) {
  throw UsageError(name + " needs a value", help_remedy(command));
}

void check_values(const Command& command, const Option& option,
                  const std::vector<std::string>& values) {
  if (values.size() > 1 && !option.repeatable) {
    throw UsageError(key_of(option) + " is given more than once", help_remedy(command));
  }
  for (const std::string& value : values) {
    // CLI11 takes the next word whatever it is, so "-o -- make" would write a file named "--".
    if (value.starts_with("--") && looks_like_option(value))
      reject_missing(command, key_of(option));
    if (option.choices.empty()) continue;
    if (std::count(option.choices.begin(), option.choices.end(), value) != 0) continue;
    const auto meant = nearest(value, option.choices);
    throw UsageError(
        key_of(option) + " takes " + alternatives(option.choices) + ", not '" + value + "'",
        meant ? key_of(option) + " " + *meant : help_remedy(command));
  }
}

// CLI11's own positionals would take a word such as "[a,b]" apart.
void take_positionals(const Command& command, const std::vector<std::string>& words,
                      Arguments& arguments) {
  auto next = std::find_if(command.options.begin(), command.options.end(), is_positional);
  bool options_ended = false;
  for (const std::string& word : words) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && looks_like_option(word)) {
      reject_option(command, word);
    } else if (!command.trailing.empty()) {
      options_ended = true;
      arguments.trailing.push_back(word);
    } else if (next == command.options.end()) {
      throw UsageError("unexpected argument '" + word + "'", help_remedy(command));
    } else {
      arguments.values[next->names].push_back(word);
      if (!next->repeatable) next = std::find_if(next + 1, command.options.end(), is_positional);
    }
  }
}

}  // namespace

bool is_positional(const Option& option) { return !option.names.starts_with('-'); }

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->prefix_command(!command.trailing.empty());
  const CLI::Option* help = app.add_flag("-h,--help");
  std::vector<std::pair<const Option*, const CLI::Option*>> named;
  for (const Option& option : command.options) {
    if (is_positional(option)) continue;
    named.emplace_back(&option, option.value.empty() ? app.add_flag(option.names)
                                                     : app.add_option(option.names)->take_all());
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    const std::string message = error.what();
    if (message.ends_with("missing")) reject_missing(command, message.substr(0, message.find(':')));
    throw UsageError(message, help_remedy(command));
  }

  Arguments arguments;
  if (help->count() != 0) {
    arguments.values["--help"] = {""};
    return arguments;
  }
  for (const auto& [option, parsed] : named) {
    if (parsed->count() == 0) continue;
    std::vector<std::string> values = parsed->results();
    if (option->value.empty()) {
      if (values.back() != "true") {
        throw UsageError(key_of(*option) + " takes no value", help_remedy(command));
      }
      values = {""};
    }
    check_values(command, *option, values);
    arguments.values[key_of(*option)] = values;
  }
  take_positionals(command, app.remaining(), arguments);
  return arguments;
}

}  // namespace dwell
