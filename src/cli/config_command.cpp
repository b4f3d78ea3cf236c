#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/config.h"
#include "cli/json_option.h"
#include "cli/standard_output.h"

namespace dwell {
namespace {

// It is a valid config file, so that it can be saved as the start of one.
std::string as_text(const Configuration& configuration) {
  std::string text = "[call-graph]\n";
  for (const Configuration::Value& value : configuration.values) {
    text += fmt::format("{:<11} = {:<9} # {}\n", value.key, value.text, printable(value.origin));
  }
  text += "\n";
  for (const Configuration::File& file : configuration.files) {
    text += fmt::format("# {:<11}{}\n", file.found ? "read:" : "not found:", printable(file.path));
  }
  for (const std::string& note : configuration.ignored) text += "# " + printable(note) + "\n";
  for (const std::string& warning : configuration.warnings) {
    text += "# warning: " + printable(warning) + "\n";
  }
  return text;
}

std::string as_json(const Configuration& configuration) {
  JsonWriter json;
  json.begin_object().key("call-graph").begin_object();
  for (const Configuration::Value& value : configuration.values) {
    json.key(value.key).begin_object().key("value");
    if (value.key == "threshold") {
      json.value(configuration.call_graph.threshold);
    } else if (const auto number = parse_integer<long>(value.text)) {
      json.value(*number);
    } else {
      json.value(value.text);
    }
    json.field("origin", value.origin).end_object();
  }
  json.end_object().key("files").begin_array();
  for (const Configuration::File& file : configuration.files) {
    json.begin_object().field("path", file.path).field("found", file.found).end_object();
  }
  json.end_array().key("ignored").begin_array();
  for (const std::string& note : configuration.ignored) json.value(note);
  json.end_array().key("warnings").begin_array();
  for (const std::string& warning : configuration.warnings) json.value(warning);
  return json.end_array().end_object().take();
}

int run_config(const Arguments& arguments) {
  const Configuration configuration = load_configuration(arguments);
  const bool json = wants_json(arguments);
  write_stdout(json ? as_json(configuration) : as_text(configuration));
  return 0;
}

}  // namespace

Command config_command() {
  std::vector<Option> options{json_option()};
  for (const auto& flags : {call_graph_recording_options(), call_graph_reading_options()}) {
    options.insert(options.end(), flags.begin(), flags.end());
  }
  return {
      .name = "config",
      .summary = "Show each setting and where it came from",
      .description =
          "Shows each [call-graph] setting and where it came from. A flag wins over the config "
          "file, which wins over the same section of ~/.perfconfig.\n\n"
          "The config file is $DWELL_CONFIG if that is set, and otherwise dwell/config in "
          "$XDG_CONFIG_HOME or ~/.config. It takes in others through \"path = FILE\" in an "
          "[include] section. The text that this command prints is a valid config file.",
      .options = options,
      .examples = {{"dwell config", "Show the settings in force."},
                   {"dwell config --order callee --format json",
                    "Show them as a command with that flag would have them, as JSON."}},
      .run = run_config,
  };
}

}  // namespace dwell
