// A table of the commands, for the logic in completion/dwell.bash.
#include <fmt/core.h>

#include "base/embedded.h"
#include "base/text.h"
#include "files.h"
#include "grammar.h"

DWELL_EMBEDDED(bash_completion)

namespace dwell::packaging {
namespace {

std::string bash_value(const ValueOffer& value) {
  switch (value.kind) {
    case ValueKind::none: return "none";
    case ValueKind::text: return "text";
    case ValueKind::file: return "file";
    case ValueKind::folder: return "folder";
    case ValueKind::process: return "process";
    case ValueKind::word:
    case ValueKind::word_list: break;
  }
  return "words " + value.words;
}

std::string bash_case(const std::string& name, const std::string& operand,
                      const std::vector<Option>& options) {
  std::string text = fmt::format("    '{}')\n      operand='{}'\n      options=(\n", name, operand);
  for (const Option& option : options) {
    for (const std::string_view flag : split(option.names, ',')) {
      text += fmt::format("        [{}]='{}'\n", flag, bash_value(value_of(option)));
    }
  }
  return text + "      )\n      ;;\n";
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  std::string cases;
  for (const auto& [before, words] : next_words(commands)) {
    std::string operand = "subcommands";
    for (const auto& [word, summary] : words) operand += " " + word;
    cases += bash_case(before, operand, before.empty() ? program_options() : named_options({}));
  }
  for (const Command& command : commands) {
    const char* operand = takes_file(command) ? "file" : "text";
    cases += bash_case(command.name, command.trailing.empty() ? operand : "command",
                       named_options(command));
  }
  return replace_all(std::string(embedded_bash_completion()), "    # COMMANDS\n", cases);
}

}  // namespace dwell::packaging
