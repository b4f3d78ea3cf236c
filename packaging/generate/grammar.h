// What a shell can offer at each place of a command line.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace dwell::packaging {

enum class ValueKind { none, text, file, folder, process, word, word_list };

struct ValueOffer {
  ValueKind kind = ValueKind::none;
  std::string words;  // Separated by spaces.
};

// It goes by the option's choices, or else by the name that the help gives its value.
ValueOffer value_of(const Option& option);

// With --help, which every command has.
std::vector<Option> named_options(const Command& command);
// Those of `dwell` itself.
std::vector<Option> program_options();
bool takes_file(const Command& command);

// By the words before them, "" or "fleet": the words that can follow, each with its summary.
std::map<std::string, std::map<std::string, std::string>> next_words(
    const std::vector<Command>& commands);

std::string first_sentence(const std::string& text);
// Puts a backslash before each of `letters`.
std::string with_backslashes(std::string_view text, std::string_view letters);
std::string replace_all(std::string text, std::string_view old, std::string_view replacement);

}  // namespace dwell::packaging
