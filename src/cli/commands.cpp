#include "cli/command.h"
#include "cli/view_command.h"

namespace dwell {

#define DWELL_COMMAND(name) Command name##_command();
#define DWELL_VIEW_COMMAND(name, view)
#include "cli/commands.inc"
#undef DWELL_COMMAND
#undef DWELL_VIEW_COMMAND

std::vector<Command> all_commands() {
  return {
#define DWELL_COMMAND(name) name##_command(),
#define DWELL_VIEW_COMMAND(name, view) view_command(#name, #view),
#include "cli/commands.inc"
#undef DWELL_COMMAND
#undef DWELL_VIEW_COMMAND
  };
}

}  // namespace dwell
