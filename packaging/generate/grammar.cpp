#include "grammar.h"

#include <algorithm>
#include <set>

#include "cli/parser.h"
#include "model/state.h"

namespace dwell::packaging {
namespace {

Option help_option() { return {"-h,--help", "", "Show the help."}; }

template <class Items, class Name>
std::string spaced(const Items& items, Name name) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : " ") + std::string(name(item));
  return text;
}

}  // namespace

ValueOffer value_of(const Option& option) {
  static const std::set<std::string> files{"FILE", "SOURCE", "BEFORE", "AFTER", "BINARY"};
  const std::string& name = is_positional(option) ? option.names : option.value;
  if (!option.choices.empty()) return {ValueKind::word, spaced(option.choices, std::identity())};
  if (name.empty()) return {ValueKind::none};
  if (files.contains(name) || name.starts_with("OUT")) return {ValueKind::file};
  if (name == "DIR" || name == "PATH") return {ValueKind::folder};
  if (name.starts_with("PID")) return {ValueKind::process};
  if (name.starts_with("STATE")) {
    return {ValueKind::word_list, spaced(kStates, [](State state) { return name_of(state); })};
  }
  return {ValueKind::text};
}

std::vector<Option> named_options(const Command& command) {
  std::vector<Option> options = command.options;
  std::erase_if(options, is_positional);
  options.push_back(help_option());
  return options;
}

std::vector<Option> program_options() {
  return {help_option(), {"-V,--version", "", "Show the version, the commit and the formats."}};
}

bool takes_file(const Command& command) {
  return std::ranges::any_of(command.options, [](const Option& option) {
    return is_positional(option) && value_of(option).kind == ValueKind::file;
  });
}

std::map<std::string, std::map<std::string, std::string>> next_words(
    const std::vector<Command>& commands) {
  std::map<std::string, std::map<std::string, std::string>> next;
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    if (space == std::string::npos) {
      next[""][command.name] = command.summary;
      continue;
    }
    const std::string group = command.name.substr(0, space);
    const std::string word = command.name.substr(space + 1);
    next[group][word] = command.summary;
    std::string& members = next[""][group];
    members += (members.empty() ? "" : ", ") + word;
  }
  return next;
}

std::string first_sentence(const std::string& text) {
  return text.substr(0, (text + " ").find(". "));
}

std::string with_backslashes(std::string_view text, std::string_view letters) {
  std::string result;
  for (const char letter : text) {
    if (letters.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string replace_all(std::string text, std::string_view old, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos;) {
    text.replace(at, old.size(), replacement);
    at += replacement.size();
  }
  return text;
}

}  // namespace dwell::packaging
