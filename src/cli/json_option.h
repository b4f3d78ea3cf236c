// The --format of the commands that print either text or JSON.
#pragma once

#include "cli/command.h"

namespace dwell {

inline Option json_option() {
  return {"--format", "FORMAT", "Print text (the default) or json.", {"text", "json"}};
}

inline bool wants_json(const Arguments& arguments) { return arguments.text("--format") == "json"; }

}  // namespace dwell
