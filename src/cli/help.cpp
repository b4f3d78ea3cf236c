#include "cli/help.h"

#include <algorithm>

#include "base/text.h"
#include "cli/parser.h"
#include "cli/spelling.h"

namespace dwell {
namespace {

constexpr std::size_t kWidth = 80;
constexpr std::size_t kOptionColumn = 28;

// Continues `line` with the words of `text`; further lines are indented by `indent`.
std::string wrapped(std::string line, std::string_view text, std::size_t indent) {
  std::string result;
  bool first = true;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (!first && line.size() + 1 + word.size() > kWidth) {
      result += line + "\n";
      line.assign(indent, ' ');
    } else if (!first) {
      line += ' ';
    }
    line += word;
    first = false;
  }
  return result + line + "\n";
}

std::string entry(const std::string& term, std::string_view text, std::size_t column) {
  std::string line = "  " + term;
  if (line.size() + 2 > column)
    return line + "\n" + wrapped(std::string(column, ' '), text, column);
  line.resize(column, ' ');
  return wrapped(line, text, column);
}

std::string option_entry(const Option& option) {
  std::string term = option.names.starts_with("--") ? "    " : "";
  for (const char letter : option.names) term += letter == ',' ? ", " : std::string(1, letter);
  if (!option.value.empty()) term += " " + option.value;
  std::string text = option.help;
  if (!text.ends_with('.')) text += '.';
  const auto explained = [&](const std::string& choice) {
    return (option.value + option.help).find(choice) != std::string::npos;
  };
  if (!std::all_of(option.choices.begin(), option.choices.end(), explained)) {
    text += " One of " + alternatives(option.choices) + ".";
  }
  return entry(term, text, kOptionColumn);
}

std::string examples_section(const std::vector<Example>& examples) {
  std::string text = "\nExamples:\n";
  for (const Example& example : examples) {
    text += "  " + example.command + "\n" + wrapped("      ", example.purpose, 6);
  }
  return text;
}

}  // namespace

std::string paragraphs(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find("\n\n"), text.size());
    result += "\n" + wrapped("", text.substr(0, end), 0);
    text = trim(text.substr(end));
  }
  return result;
}

std::string program_help(const std::vector<Command>& commands) {
  std::string text = "Usage: dwell COMMAND [OPTION]...\n";
  text += paragraphs(
      "Shows where the wall-clock time of a Linux program goes: running, waiting for a CPU, "
      "blocked on a disk or asleep on a lock.");
  text += "\nCommands:\n";
  for (const Command& command : commands) text += entry(command.name, command.summary, 18);
  text += "\nOptions:\n" + entry("-h, --help", "Show this help, or a command's.", 18) +
          entry("-V, --version", "Show the version.", 18);
  return text + examples_section({{"dwell record -- make -j4", "Record a command."},
                                  {"dwell report", "See where its time went."},
                                  {"dwell flame -o make.svg", "Draw that as a flame graph."}});
}

std::vector<Command> commands_in_group(const std::string& word,
                                       const std::vector<Command>& commands) {
  std::vector<Command> group;
  std::ranges::copy_if(commands, std::back_inserter(group), [&](const Command& command) {
    return command.name.starts_with(word + " ");
  });
  return group;
}

std::string group_help(const std::string& word, const std::vector<Command>& group) {
  std::string text = "Usage: dwell " + word + " COMMAND [OPTION]...\n\nCommands:\n";
  std::vector<Example> examples;
  for (const Command& command : group) {
    text += entry(command.name.substr(word.size() + 1), command.summary, 14);
    examples.push_back(command.examples.at(0));
  }
  return text + examples_section(examples);
}

std::string command_help(const Command& command) {
  std::string usage = "Usage: dwell " + command.name;
  std::string positionals;
  std::string options;
  for (const Option& option : command.options) {
    (is_positional(option) ? positionals : options) += option_entry(option);
    if (is_positional(option)) usage += " [" + option.names + (option.repeatable ? "]..." : "]");
  }
  usage += " [OPTION]...";
  if (!command.trailing.empty()) {
    usage += " [-- " + command.trailing + (command.trailing.ends_with("...") ? "]" : "...]");
  }
  std::string text = usage + "\n" + paragraphs(command.description);
  if (!positionals.empty()) text += "\nArguments:\n" + positionals;
  text += "\nOptions:\n" + options + option_entry({"-h,--help", "", "Show this help."});
  return text + examples_section(command.examples);
}

}  // namespace dwell
