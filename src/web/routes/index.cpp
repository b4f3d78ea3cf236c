#include "base/json.h"
#include "web/route.h"

namespace dwell {
namespace {

void write_parameters(JsonWriter& json, const std::vector<RouteParameter>& parameters) {
  json.key("parameters").begin_object();
  for (const RouteParameter& parameter : parameters) json.field(parameter.name, parameter.help);
  json.end_object();
}

std::string list_routes(ApiCall& /*call*/) {
  JsonWriter json;
  write_parameters(json.begin_object(), shared_parameters());
  json.key("routes").begin_array();
  for (const Route& route : all_routes()) {
    json.begin_object().field("name", route.name).field("description", route.description);
    write_parameters(json, route.parameters);
    json.end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace

std::vector<Route> index_routes() {
  return {{.name = "routes",
           .description = "This reference: the shared `parameters`, and `routes`, each with its "
                          "`name`, `description` and `parameters`.",
           .answer = list_routes}};
}

}  // namespace dwell
