// Runs a command that a report printed, as a user would paste it.
#pragma once

#include <string>

#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

inline Outcome paste(const std::string& command, const std::string& folder) {
  return run({"sh", "-c", "PATH=\"$0:$PATH\"; " + command, build_path("")},
             {.directory = folder, .environment = {"HOME=" + folder}});
}

// The first finding's, from `report --format json`. It must hold nothing that JSON escapes.
inline std::string first_command(const std::string& json) {
  const std::string key = R"("command":")";
  const std::size_t start = json.find(key, json.find(R"("findings":[{)")) + key.size();
  return json.substr(start, json.find('"', start) - start);
}

}  // namespace dwell::test
