#include "web/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace dwell {
namespace {

std::string joined(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, ", "));
}

State state_in(const std::string& name) {
  if (const std::optional<State> state = state_named(name)) return *state;
  std::vector<std::string> names;
  names.reserve(kStates.size());
  for (const State state : kStates) names.emplace_back(name_of(state));
  throw UsageError(fmt::format("states: '{}' is not a state", name), joined(names));
}

}  // namespace

FormFields fields_of(const HttpRequest& request, std::string_view route,
                     std::vector<RouteParameter> own, const std::vector<RouteParameter>& shared) {
  FormFields fields;
  add_form_fields(request.query, fields);
  add_form_fields(request.body, fields);
  own.insert(own.end(), shared.begin(), shared.end());
  std::vector<std::string> known;
  known.reserve(own.size());
  for (const RouteParameter& parameter : own) known.push_back(parameter.name);
  for (const auto& field : fields) {
    if (std::ranges::count(known, field.first) != 0) continue;
    throw UsageError(fmt::format("api/{} has no parameter '{}'", route, field.first),
                     joined(known));
  }
  return fields;
}

RequestParameters::RequestParameters(FormFields fields) : fields_(std::move(fields)) {
  std::erase_if(fields_, [](const auto& field) { return field.second.empty(); });
}

std::optional<std::string> RequestParameters::text(std::string_view name) const {
  const auto found = fields_.find(name);
  if (found == fields_.end()) return std::nullopt;
  return found->second;
}

std::string RequestParameters::required(std::string_view name) const {
  if (auto value = text(name)) return *std::move(value);
  throw UsageError(fmt::format("the parameter {} is missing", name), "api/routes describes it");
}

bool RequestParameters::flag(std::string_view name) const {
  const std::string value = choice(name, {"0", "1", "false", "true"});
  return value == "1" || value == "true";
}

std::optional<std::int64_t> RequestParameters::integer(std::string_view name, std::int64_t least,
                                                       std::int64_t most) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  const auto number = parse_integer<std::int64_t>(*value);
  if (number && *number >= least && *number <= most) return number;
  throw UsageError(fmt::format("{}: '{}' is not allowed", name, *value),
                   fmt::format("a whole number from {} to {}", least, most));
}

std::optional<Nanos> RequestParameters::time(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  if (value->back() >= '0' && value->back() <= '9')
    return integer(name, -kLargestTime, kLargestTime);
  return std::min(parse_duration(*value, name), kLargestTime);
}

std::vector<std::string> RequestParameters::list(std::string_view name) const {
  std::vector<std::string> items;
  if (const auto value = text(name)) {
    for (const std::string_view item : split(*value, ',')) items.emplace_back(item);
  }
  return items;
}

std::vector<std::uint32_t> RequestParameters::ids(std::string_view name) const {
  std::vector<std::uint32_t> numbers;
  for (const std::string& item : list(name)) {
    const auto number = parse_integer<std::uint32_t>(item);
    if (!number) {
      throw UsageError(fmt::format("{}: '{}' is not an id", name, item),
                       fmt::format("{}=1,2,3", name));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::string RequestParameters::choice(std::string_view name,
                                      const std::vector<std::string>& choices) const {
  std::string value = text(name).value_or(choices.at(0));
  if (std::find(choices.begin(), choices.end(), value) != choices.end()) return value;
  throw UsageError(fmt::format("{}: '{}' is not allowed", name, value), joined(choices));
}

std::vector<State> states_in(const RequestParameters& parameters) {
  std::vector<State> states;
  for (const std::string& name : parameters.list("states")) states.push_back(state_in(name));
  return states;
}

WebSelection selection_in(const RequestParameters& parameters) {
  Selection selection{.from = parameters.time("from"),
                      .to = parameters.time("to"),
                      .min_wait = parameters.time("min_wait"),
                      .no_kernel = parameters.flag("no_kernel"),
                      .event = parameters.text("event")};
  selection.states = states_in(parameters);
  if (selection.from && selection.to && *selection.from >= *selection.to) {
    throw UsageError("to must come after from", "both count from the start of the recording");
  }
  return {std::move(selection), parameters.ids("threads")};
}

}  // namespace dwell
