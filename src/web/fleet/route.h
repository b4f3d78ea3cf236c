// The JSON API of `dwell server`, which the fleet commands and the browser both read.
// docs/fleet-api.md is made from it.
#pragma once

#include "fleet/frame_namer.h"
#include "fleet/sums.h"
#include "web/route.h"

namespace dwell::fleet {

// One request, on a thread of its own.
struct Question {
  Cluster& store;
  FrameNamer& namer;
  const RequestParameters& parameters;
  Scope scope;  // Of the shared parameters, without the event.

  std::size_t limit(std::int64_t otherwise, std::int64_t most) const {
    return parameters.integer("limit", 1, most).value_or(otherwise);
  }
  Matches matches(std::string_view name) const;
  std::vector<Hash> ids(std::string_view name) const;
};

struct FleetRoute {
  std::string name;
  std::string description;  // Markdown.
  std::vector<RouteParameter> parameters;
  std::string (*answer)(Question& question);
  std::string content_type = kJsonType;
};

std::vector<FleetRoute> fleet_routes();
std::vector<RouteParameter> shared_fleet_parameters();

// These make the entries of fleet_routes().
FleetRoute top_route();
FleetRoute stacks_route();
FleetRoute diff_route();
FleetRoute outliers_route();
FleetRoute waits_route();
FleetRoute flight_route();
FleetRoute labels_route();

// `name` is what follows upload::kQuestionPath. Throws Error.
HttpResponse answer_question(Cluster& store, FrameNamer& namer, std::string_view name,
                             const HttpRequest& request);

}  // namespace dwell::fleet
