// No signal's disposition is changed here: `record` hands its command those that dwell inherited.
#include <csignal>
#include <new>
#include <string>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/messages.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/pager.h"
#include "cli/parser.h"
#include "cli/standard_output.h"
#include "cli/suggestions.h"
#include "cli/version.h"
#include "web/isolation.h"

namespace dwell {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kClosedPipe = 128 + SIGPIPE;

// Takes the command's name off the words: one of them, or two, as in "fleet top".
const Command& take_command(std::vector<std::string>& words, const std::vector<Command>& commands) {
  std::string name = words[0];
  words.erase(words.begin());
  const std::vector<Command> group = commands_in_group(name, commands);
  if (!group.empty() && (words.empty() || words[0].starts_with('-'))) {
    throw UsageError(name + " needs a second word, before any option", "dwell " + name + " --help");
  }
  if (!group.empty()) {
    name += " " + words[0];
    words.erase(words.begin());
  }
  for (const Command& command : commands) {
    if (command.name == name) return command;
  }
  if (name.starts_with('-')) {
    throw UsageError("expected a command before " + name, "dwell --help");
  }
  throw UsageError("there is no command '" + name + "'", suggest_command(name, commands));
}

bool asks_for_help(const std::string& word) {
  return word == "--help" || word == "-h" || word == "help";
}

int print(const std::string& text) {
  page_to_stdout(text);
  return 0;
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    throw UsageError("no command given", "dwell record -- COMMAND\ndwell --help");
  }
  if (words[0] == kIsolatedArgument) answer_as_child();
  const std::vector<Command> commands = all_commands();
  if (words[0] == "--version" || words[0] == "-V") return print(version_line());
  if (asks_for_help(words[0])) {
    words.erase(words.begin());
    if (words.empty()) return print(program_help(commands));
    words.emplace_back("--help");
  }
  const std::vector<Command> group = commands_in_group(words[0], commands);
  if (!group.empty() && words.size() > 1 && asks_for_help(words[1]))
    return print(group_help(words[0], group));
  const Command& command = take_command(words, commands);
  const Arguments arguments = parse_arguments(command, words);
  return arguments.has("--help") ? print(command_help(command)) : command.run(arguments);
}

int run(const std::vector<std::string>& words) {
  try {
    const int status = dispatch(words);
    flush_stdout();
    return status;
  } catch (const ClosedPipe&) {
    return kClosedPipe;
  } catch (const UsageError& error) {
    say(error.what(), error.remedy());
    return kWrongUsage;
  } catch (const Error& error) {
    say(error.what(), error.remedy());
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return kClosedPipe;
    say(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace dwell

int main(int argc, char** argv) { return dwell::run({argv + 1, argv + argc}); }
