// The man pages, in the macros of man(7).
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/parser.h"
#include "cli/spelling.h"
#include "files.h"
#include "grammar.h"

namespace dwell::packaging {
namespace {

constexpr std::string_view kProgramDescription = R"(.SH DESCRIPTION
dwell shows where the wall-clock time of a Linux program goes:
running, waiting for a CPU, blocked on a disk or asleep on a lock, and who ended each wait.
Its stacks are complete on binaries without frame pointers, with or without root.
.PP
Results go to standard output; progress, warnings and errors to standard error.
Durations carry a unit: 50us, 10ms, 2s, 1h.
)";

constexpr std::string_view kProgramEnd = R"(.SH FILES
.TP
.I recording.dwell
The recording that commands write and read unless another is named.
.TP
.I ~/.config/dwell/config
Defaults for call graphs; see
.BR dwell\-config (1).
.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong usage.
.B dwell record
exits with the status of the command that it ran.
.SH SEE ALSO
The manual, which begins at
.I share/doc/dwell/README.md
below the prefix of the installation.
)";

// One line of text. Hyphens and quotes stay ASCII, so that what is copied from a page runs.
std::string roff(std::string_view text) {
  std::string line = replace_all(std::string(text), "\\", "\\e");
  for (const auto& [plain, escaped] : {std::pair{"-", "\\-"},
                                       {"'", "\\(aq"},
                                       {"`", "\\(ga"},
                                       {"~", "\\(ti"},
                                       {"^", "\\(ha"},
                                       {"µ", "\\(mc"},
                                       {"\n", " "}}) {
    line = replace_all(line, plain, escaped);
  }
  return line.starts_with('.') ? "\\&" + line : line;
}

std::string page_of(const Command& command) {
  return "dwell-" + replace_all(command.name, " ", "-");
}

std::string man_head(const std::string& page, const std::string& summary, const Edition& edition) {
  std::string title = page;
  std::ranges::transform(title, title.begin(), [](char c) { return std::toupper(c); });
  // Without hyphenation, which would break flags.
  return fmt::format(".TH {} 1 {} \"dwell {}\" \"dwell manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
                     roff(title), edition.date, edition.version, roff(page), roff(summary));
}

std::string man_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format(".TP\n\\f{}{}\\fR", is_positional(option) ? 'I' : 'B',
                        roff(replace_all(option.names, ",", ", ")));
    if (!option.value.empty()) text += " \\fI" + roff(option.value) + "\\fR";
    text += "\n" + roff(option.help) + (option.help.ends_with('.') ? "\n" : ".\n");
    const auto explained = [&](const std::string& choice) {
      return option.help.find(choice) != std::string::npos;
    };
    if (std::ranges::all_of(option.choices, explained)) continue;
    text += "One of " + roff(alternatives(option.choices)) + ".\n";
  }
  return text;
}

std::string man_commands(const std::vector<Command>& commands, const std::string& prefix) {
  std::string text = ".SH COMMANDS\n";
  for (const Command& command : commands) {
    if (!command.name.starts_with(prefix)) continue;
    text += fmt::format(".TP\n.BR {} (1)\n{}.\n", roff(page_of(command)), roff(command.summary));
  }
  return text;
}

std::string man_synopsis(const std::string& words, const std::string& rest) {
  return fmt::format(".SH SYNOPSIS\n.B {}\n{}\n", roff(words), rest);
}

std::string command_page(const Command& command, const Edition& edition) {
  std::vector<Option> operands = command.options;
  std::erase_if(operands, std::not_fn(is_positional));
  std::string usage;
  for (const Option& operand : operands) {
    usage += fmt::format("[\\fI{}\\fR]{} ", operand.names, operand.repeatable ? "..." : "");
  }
  usage += "[\\fIOPTION\\fR]...";
  if (!command.trailing.empty()) usage += " [\\-\\- \\fI" + roff(command.trailing) + "\\fR]";

  std::string text = man_head(page_of(command), command.summary, edition) +
                     man_synopsis("dwell " + command.name, usage) + ".SH DESCRIPTION\n";
  const std::string paragraphs = replace_all(command.description, "\n\n", "\f");
  text += replace_all(roff(paragraphs), "\f", "\n.PP\n\\&") + "\n";
  if (!operands.empty()) text += ".SH ARGUMENTS\n" + man_options(operands);
  text += ".SH OPTIONS\n" + man_options(named_options(command)) + ".SH EXAMPLES\n";
  for (const Example& example : command.examples) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(example.command), roff(example.purpose));
  }
  return text + ".SH SEE ALSO\n.BR dwell (1)\n";
}

}  // namespace

std::map<std::string, std::string> man_pages(const std::vector<Command>& commands,
                                             const Edition& edition) {
  const std::string usage = "\\fICOMMAND\\fR [\\fIOPTION\\fR]...";
  std::map<std::string, std::string> pages;
  pages["dwell.1"] =
      fmt::format("{}{}{}{}.SH OPTIONS\n{}{}",
                  man_head("dwell", "Show where a program's wall-clock time goes", edition),
                  man_synopsis("dwell", usage), kProgramDescription, man_commands(commands, ""),
                  man_options(program_options()), kProgramEnd);
  for (const auto& [group, words] : next_words(commands)) {
    if (group.empty()) continue;
    pages["dwell-" + group + ".1"] =
        fmt::format("{}{}{}.SH SEE ALSO\n.BR dwell (1)\n",
                    man_head("dwell-" + group, "The " + group + " commands", edition),
                    man_synopsis("dwell " + group, usage), man_commands(commands, group + " "));
  }
  for (const Command& command : commands) {
    pages[page_of(command) + ".1"] = command_page(command, edition);
  }
  return pages;
}

}  // namespace dwell::packaging
