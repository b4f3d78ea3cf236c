#include "cli/command.h"

namespace dwell {

#define DWELL_COMMAND(name) Command name##_command();
#include "cli/commands.inc"
#undef DWELL_COMMAND

std::vector<Command> all_commands() {
  return {
#define DWELL_COMMAND(name) name##_command(),
#include "cli/commands.inc"
#undef DWELL_COMMAND
  };
}

}  // namespace dwell
