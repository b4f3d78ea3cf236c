// The keys of [call-graph], each with its flag, its default and the way to read its value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/config.h"

namespace dwell {

struct ConfigKey {
  std::string name;
  Option flag;
  std::string built_in;
  std::string expected;  // Follows "takes" in a message, where the flag has no choices.
  bool affects_recording = false;
  // Returns the value as `dwell config` shows it, or nothing if it is not valid.
  std::optional<std::string> (*apply)(const ConfigKey&, std::string_view, CallGraphSettings&);
};

const std::vector<ConfigKey>& config_keys();

}  // namespace dwell
