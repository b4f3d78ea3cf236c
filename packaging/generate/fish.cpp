// A call of `complete` for each command and option, after the functions of completion/dwell.fish.
#include <fmt/core.h>

#include "base/embedded.h"
#include "base/text.h"
#include "files.h"
#include "grammar.h"

DWELL_EMBEDDED(fish_completion)

namespace dwell::packaging {
namespace {

std::string fish_quoted(const std::string& text) {
  return "'" + with_backslashes(text, "\\'") + "'";
}

std::string fish_value(const ValueOffer& value) {
  switch (value.kind) {
    case ValueKind::none: return "";
    case ValueKind::text: return " -x";
    case ValueKind::file: return " -r -F";
    case ValueKind::folder: return " -x -a '(__fish_complete_directories)'";
    case ValueKind::process: return " -x -a '(__fish_complete_pids)'";
    case ValueKind::word: return " -x -a " + fish_quoted(value.words);
    case ValueKind::word_list: break;
  }
  return " -x -a " + fish_quoted("(__dwell_list " + value.words + ")");
}

std::string fish_line(const std::string& condition, const std::string& offer) {
  return fmt::format("complete -c dwell -n {}{}\n", fish_quoted(condition), offer);
}

std::string fish_options(const std::string& condition, const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    std::string offer;
    for (const std::string_view flag : split(option.names, ',')) {
      offer += flag.starts_with("--") ? " -l " : " -s ";
      offer += flag.substr(flag.find_first_not_of('-'));
    }
    offer += fish_value(value_of(option)) + " -d " + fish_quoted(first_sentence(option.help));
    text += fish_line(condition, offer);
  }
  return text;
}

// A call that skips the command's own options, and must know which of them have a value.
std::string fish_other_command(const Command& command) {
  std::string call = "(__dwell_other_command";
  for (const Option& option : named_options(command)) {
    if (!option.value.empty()) call += " " + replace_all(option.names, ",", " ");
  }
  return call + ")";
}

}  // namespace

std::string fish_completion(const std::vector<Command>& commands) {
  std::string text(embedded_fish_completion());
  for (const auto& [before, words] : next_words(commands)) {
    const std::string condition = "__dwell_follows " + before;
    for (const auto& [word, summary] : words) {
      text += fish_line(condition, fmt::format(" -a {} -d {}", word, fish_quoted(summary)));
    }
    text += fish_options(condition, before.empty() ? program_options() : named_options({}));
  }
  for (const Command& command : commands) {
    const std::string condition = "__dwell_within " + command.name;
    text += fish_options(condition, named_options(command));
    if (takes_file(command)) text += fish_line(condition, " -F");
    if (command.trailing.empty()) continue;
    text += fish_line(condition, " -a " + fish_quoted(fish_other_command(command)));
  }
  return text;
}

}  // namespace dwell::packaging
