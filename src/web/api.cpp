#include "web/api.h"

#include <fmt/core.h>

#include <algorithm>

#include "web/watchdog.h"

namespace dwell {
namespace {

constexpr std::size_t kCacheBytes = 64'000'000;

std::string cache_key(const Route& route, const RequestParameters& parameters) {
  std::string key = route.name;
  for (const auto& [name, value] : parameters.fields()) {
    if (name != "slot") key += fmt::format(" {} {} {}", name, value.size(), value);
  }
  return key;
}

}  // namespace

JsonApi::JsonApi(std::vector<Route> routes, const ServedFile& file, const ServedFile* baseline,
                 QueryLimits limits)
    : routes_(std::move(routes)),
      file_(file),
      baseline_(baseline),
      limits_(limits),
      cache_(kCacheBytes) {}

JsonApi::Superseded JsonApi::take_slot(const std::optional<std::string>& slot) {
  auto superseded = std::make_shared<std::atomic<bool>>(false);
  if (!slot) return superseded;
  const std::lock_guard lock(slots_mutex_);
  std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
  if (const Superseded earlier = slots_[*slot].lock()) *earlier = true;
  slots_[*slot] = superseded;
  return superseded;
}

const ServedFile& JsonApi::file_for(const RequestParameters& parameters) const {
  if (parameters.choice("file", {"main", "baseline"}) == "main") return file_;
  if (baseline_ != nullptr) return *baseline_;
  throw UsageError("no baseline is open", "dwell ui FILE --baseline OTHER");
}

HttpResponse JsonApi::answer(std::string_view name, const HttpRequest& request) {
  const auto route = std::ranges::find(routes_, name, &Route::name);
  if (route == routes_.end()) {
    throw HttpError(404, fmt::format("there is no route api/{}", name), "api/routes lists them");
  }
  const RequestParameters parameters(
      fields_of(request, name, route->parameters, shared_parameters()));
  const Superseded superseded = take_slot(parameters.text("slot"));
  const std::string key = cache_key(*route, parameters);
  if (auto known = cache_.find(key)) return {200, route->content_type, *std::move(known)};

  std::string body = run(*route, parameters, [&] { return *superseded || request.client_gone(); });
  if (route->cached) cache_.add(key, body);
  return {200, route->content_type, std::move(body)};
}

std::string JsonApi::run(const Route& route, const RequestParameters& parameters,
                         const std::function<bool()>& abandoned) const {
  const ServedFile& file = file_for(parameters);
  if (parameters.text("query")) {
    auto body =
        answer_in_child(route.name, parameters.fields(), file.recording(), limits_, abandoned);
    if (body) return *std::move(body);
  } else {
    QueryWatchdog watchdog(abandoned);
    ApiCall call(parameters, file, baseline_, watchdog);
    try {
      std::string body = route.answer(call);
      // A route may have taken an interrupted query for a lack of data.
      if (!watchdog.fired()) return body;
    } catch (const Error&) {
      if (!watchdog.fired()) throw;
    }
  }
  throw HttpError(409, "a later request took this one's place");
}

}  // namespace dwell
