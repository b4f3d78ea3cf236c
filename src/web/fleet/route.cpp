#include "web/fleet/route.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace dwell::fleet {
namespace {

Scope scope_of(const Question& question) {
  const RequestParameters& given = question.parameters;
  Scope scope{.matches = question.matches("match"),
              .from = std::max<Nanos>(given.time("from").value_or(0), 0),
              .to = given.time("to").value_or(kEndOfTime),
              .states = states_in(given),
              .stacks = question.ids("stack"),
              .min_wait = std::max<Nanos>(given.time("min_wait").value_or(0), 0),
              .idle = given.flag("idle")};
  if (const std::optional<Nanos> since = given.time("since")) {
    if (given.text("from"))
      throw UsageError("since and from both say where the period begins", "give one of them");
    scope.from = std::max<Nanos>(std::min(scope.to, realtime_now()) - *since, 0);
  }
  if (scope.from >= scope.to) throw UsageError("the period ends before it begins");
  return scope;
}

}  // namespace

Matches Question::matches(std::string_view name) const {
  Matches all;
  for (const std::string& item : parameters.list(name)) {
    all.push_back(LabelMatch::parse(valid_utf8(percent_decoded(item))));
  }
  return all;
}

std::vector<Hash> Question::ids(std::string_view name) const {
  constexpr std::size_t kDigits = 16;
  std::vector<Hash> all;
  for (const std::string& item : parameters.list(name)) {
    const auto number = parse_integer<std::uint64_t>(item, 16);
    if (!number || item.size() != kDigits) {
      throw UsageError(fmt::format("{}: '{}' is not an id", name, item),
                       "the 16 digits that another answer gave");
    }
    all.push_back(static_cast<Hash>(*number));
  }
  return all;
}

std::vector<FleetRoute> fleet_routes() {
  return {top_route(),   stacks_route(), diff_route(),  outliers_route(),
          waits_route(), flight_route(), labels_route()};
}

std::vector<RouteParameter> shared_fleet_parameters() {
  return {
      {"match",
       "`KEY=VALUE` or `KEY!=VALUE`, separated by commas. Within one, `,` is `%2C` and `%` is "
       "`%25`."},
      {"since", "The period begins this long before its end."},
      {"from", "Or at this time."},
      {"to", "It ends at this time; by default, now."},
      {"states", "Only these, separated by commas."},
      {"min_wait", "Only waits this long. For sums it is rounded down to the edge of a bucket."},
      {"stack", "Only the stacks with these ids."},
      {"event", "By default `wall`, or else the event that the most hosts have."},
      {"idle", "1 includes the waits for work."}};
}

HttpResponse answer_question(Cluster& store, FrameNamer& namer, std::string_view name,
                             const HttpRequest& request) {
  const std::vector<FleetRoute> routes = fleet_routes();
  const auto route = std::ranges::find(routes, name, &FleetRoute::name);
  if (route == routes.end()) {
    throw HttpError(404, fmt::format("there is no route api/{}", name),
                    "upgrade the server, if the client is newer");
  }
  const RequestParameters parameters(
      fields_of(request, route->name, route->parameters, shared_fleet_parameters()));
  Question question{store, namer, parameters};
  question.scope = scope_of(question);
  return {200, route->content_type, route->answer(question)};
}

}  // namespace dwell::fleet
