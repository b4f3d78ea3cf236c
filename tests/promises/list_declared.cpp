// Usage: list_declared commands|routes
//
// Prints a line for each name that the program declares. See names.py.
#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/config_keys.h"
#include "cli/parser.h"
#include "web/fleet/route.h"
#include "web/route.h"

namespace dwell::test {
namespace {

// A line says whether a value follows, and not what the help calls it.
void list_option(const std::string& owner, const Option& option) {
  const char* value = option.value.empty() ? "" : " VALUE";
  for (const std::string_view name : split(option.names, ',')) {
    fmt::print("{} {}{}\n", owner, name, value);
    if (option.repeatable) fmt::print("{} {}{}...\n", owner, name, value);
    for (const std::string& choice : option.choices) fmt::print("{} {} {}\n", owner, name, choice);
  }
}

void list_commands() {
  for (const Command& command : all_commands()) {
    const std::string owner = "dwell " + command.name;
    fmt::print("{}\n", owner);
    if (!command.trailing.empty()) fmt::print("{} -- COMMAND\n", owner);
    int place = 0;
    for (Option option : command.options) {
      if (is_positional(option)) option.names = fmt::format("ARGUMENT{}", ++place);
      list_option(owner, option);
    }
  }
  for (const ConfigKey& key : config_keys()) {
    list_option("[call-graph]", {.names = key.name, .choices = key.flag.choices});
  }
}

// A parameter may move from a route to those that all share, so each route has a line for those.
template <class Routes>
void list_routes(std::string_view server, const Routes& routes,
                 const std::vector<RouteParameter>& shared) {
  for (const auto& route : routes) {
    fmt::print("{} api/{}\n", server, route.name);
    for (const auto* parameters : {&route.parameters, &shared}) {
      for (const RouteParameter& parameter : *parameters) {
        fmt::print("{} api/{}?{}\n", server, route.name, parameter.name);
      }
    }
  }
}

}  // namespace
}  // namespace dwell::test

int main(int argc, char** argv) {
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind == "commands") {
    dwell::test::list_commands();
  } else if (kind == "routes") {
    dwell::test::list_routes("ui", dwell::all_routes(), dwell::shared_parameters());
    dwell::test::list_routes("server", dwell::fleet::fleet_routes(),
                             dwell::fleet::shared_fleet_parameters());
  } else {
    return 2;
  }
}
