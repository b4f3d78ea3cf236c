// A call of _arguments for each command, for completion/dwell.zsh.
#include <fmt/core.h>

#include "base/embedded.h"
#include "base/text.h"
#include "cli/parser.h"
#include "files.h"
#include "grammar.h"

DWELL_EMBEDDED(zsh_completion)

namespace dwell::packaging {
namespace {

// One more argument of the call, on a line of its own.
std::string zsh_argument(const std::string& text) {
  return " \\\n        '" + replace_all(text, "'", "'\\''") + "'";
}

std::string zsh_action(const ValueOffer& value) {
  switch (value.kind) {
    case ValueKind::file: return "_files";
    case ValueKind::folder: return "_files -/";
    case ValueKind::process: return "_sequence _pids";
    case ValueKind::word: return "(" + value.words + ")";
    case ValueKind::word_list: return "_sequence compadd - " + value.words;
    case ValueKind::none:
    case ValueKind::text: break;
  }
  return " ";
}

std::string zsh_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    const std::string times =
        option.repeatable ? "*" : "(" + replace_all(option.names, ",", " ") + ")";
    const std::string help = with_backslashes(first_sentence(option.help), "\\[]:");
    for (const std::string_view flag : split(option.names, ',')) {
      text += zsh_argument(
          option.value.empty()
              ? fmt::format("{}{}[{}]", times, flag, help)
              : fmt::format("{}{}{}[{}]:{}:{}", times, flag, flag.size() > 2 ? '=' : '+', help,
                            with_backslashes(option.value, ":"), zsh_action(value_of(option))));
    }
  }
  return text;
}

std::string zsh_operands(const Command& command) {
  if (!command.trailing.empty()) return zsh_argument("(-)*:::command:_dwell_other_command");
  std::string text;
  for (const Option& option : command.options) {
    if (!is_positional(option)) continue;
    text += zsh_argument(fmt::format("{}:{}:{}", option.repeatable ? "*" : "", option.names,
                                     zsh_action(value_of(option))));
  }
  return text;
}

}  // namespace

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string cases;
  for (const auto& [before, words] : next_words(commands)) {
    cases += fmt::format("    '{}')\n      _dwell_subcommands", before);
    for (const auto& [word, summary] : words) {
      cases += zsh_argument(fmt::format("{}:{}", word, summary));
    }
    cases += " --" + zsh_options(before.empty() ? program_options() : named_options({}));
    cases += "\n      ;;\n";
  }
  for (const Command& command : commands) {
    cases += fmt::format("    '{}')\n      _arguments -s -S :{}{}\n      ;;\n", command.name,
                         zsh_options(named_options(command)), zsh_operands(command));
  }
  return replace_all(std::string(embedded_zsh_completion()), "    # COMMANDS\n", cases);
}

}  // namespace dwell::packaging
