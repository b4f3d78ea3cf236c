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
#include "cli/parser.h"
#include "cli/spelling.h"
#include "cli/standard_output.h"
#include "web/isolation.h"

namespace dwell {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kClosedPipe = 128 + SIGPIPE;

const Command& command_named(const std::string& name, const std::vector<Command>& commands) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.starts_with('-')) {
    throw UsageError("expected a command before " + name, "dwell --help");
  }
  throw UsageError("there is no command '" + name + "'",
                   "dwell " + nearest(name, names).value_or("--help"));
}

int print(const std::string& text) {
  write_stdout(text);
  return 0;
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    throw UsageError("no command given", "dwell record -- COMMAND\ndwell --help");
  }
  const std::string& first = words[0];
  if (first == kIsolatedArgument) answer_as_child();
  const std::vector<Command> commands = all_commands();
  if (first == "--version" || first == "-V") return print("dwell " DWELL_VERSION "\n");
  if (first == "--help" || first == "-h" || first == "help") {
    return print(words.size() > 1 ? command_help(command_named(words[1], commands))
                                  : program_help(commands));
  }
  const Command& command = command_named(first, commands);
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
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
