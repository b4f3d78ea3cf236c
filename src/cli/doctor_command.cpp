#include <unistd.h>

#include <limits>

#include "base/error.h"
#include "cli/command.h"
#include "cli/json_option.h"
#include "cli/pager.h"
#include "cli/standard_output.h"
#include "doctor/print.h"

namespace dwell {
namespace {

int run_doctor(const Arguments& arguments) {
  const std::optional<std::string> binary = arguments.text("BINARY");
  const std::optional<long> pid = arguments.integer("--pid", 1, std::numeric_limits<int>::max());
  if (binary && pid) throw UsageError("give a binary or -p, not both", "dwell doctor --help");
  const DebugSearch search{.directories = arguments.all("--debug-dir")};
  const auto print = [&](const auto& health) {
    if (wants_json(arguments)) return write_stdout(as_json(health));
    page_to_stdout(as_text(health, terminal_of(STDOUT_FILENO)));
  };
  if (binary) {
    print(doctor::examine_binary(*binary, search));
  } else if (pid) {
    print(doctor::examine_process(static_cast<Pid>(*pid), search));
  } else {
    print(doctor::examine_machine());
  }
  return 0;
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "Check what a machine, a binary or a process lets dwell see",
      .description =
          "With no argument, shows which backends work for this user, what blocks the others, and "
          "the remedy.\n\n"
          "For a binary or a process, shows whether each module has unwind tables, frame pointers, "
          "symbols and debug information, and what to install. A binary is never run: its "
          "libraries are found as the loader would find them, so those that it opens later show "
          "only with -p.",
      .options = {{"BINARY", "", "A program or a library; a bare name is also looked for in PATH."},
                  {"-p,--pid", "PID", "Examine what this process has loaded."},
                  {"--debug-dir", "DIR", "Look here first for debug files.", {}, true},
                  json_option()},
      .examples = {{"dwell doctor", "See which backends work here."},
                   {"dwell doctor redis-server", "See what a program's stacks will lack."},
                   {"dwell doctor -p 4312 --format json",
                    "The same for a running process, as JSON."}},
      .run = run_doctor,
  };
}

}  // namespace dwell
