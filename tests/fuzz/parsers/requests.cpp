// What a browser sends: a route's parameters, and the headers that say who it is.
#include "base/text.h"
#include "fuzz/parsers/parsers.h"
#include "web/guard.h"
#include "web/parameters.h"

namespace dwell::test {
namespace {

// Far enough from the limits that a route can subtract one from another.
bool is_safe_time(std::optional<Nanos> time) {
  return !time || (*time > INT64_MIN / 2 && *time < INT64_MAX / 2);
}

// The first line is the URL's query, and the rest the body.
std::size_t run_parameters(std::string_view input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  const HttpRequest request{.query = std::string(input.substr(0, end)),
                            .body = std::string(input.substr(std::min(end + 1, input.size())))};
  try {
    const RequestParameters parameters(fields_of(
        request, "fuzz", {{"limit"}, {"order"}},
        {{"from"}, {"to"}, {"min_wait"}, {"no_kernel"}, {"event"}, {"states"}, {"threads"}}));
    const std::int64_t limit = parameters.integer("limit", 1, 100).value_or(1);
    DWELL_CHECK(limit >= 1 && limit <= 100);
    DWELL_CHECK(parameters.choice("order", {"caller", "callee"}).starts_with("calle"));
    const Selection selection = selection_in(parameters).selection;
    for (const auto time : {selection.from, selection.to, selection.min_wait}) {
      DWELL_CHECK(is_safe_time(time));
    }
    DWELL_CHECK(!selection.from || !selection.to || *selection.from < *selection.to);
    return parameters.fields().size();
  } catch (const UsageError&) {
    return 0;
  }
}

// Its lines are the headers Host, Origin, Sec-Fetch-Site and Sec-Fetch-Dest.
std::size_t run_sender(std::string_view input) {
  HttpRequest request;
  const std::vector<std::string_view> lines = split(input, '\n');
  std::size_t line = 0;
  for (const char* name : {"host", "origin", "sec-fetch-site", "sec-fetch-dest"}) {
    if (line < lines.size()) request.headers[name] = lines[line++];
  }
  try {
    check_sender(request, "::");
  } catch (const HttpError&) {
    return 0;
  }
  // No name passes that a stranger could own.
  const std::string_view host = request.header("host");
  const bool is_numeric = host.find_first_not_of("0123456789abcdefABCDEF.:[]") == host.npos;
  DWELL_CHECK(is_numeric || (host.size() >= 9 && host.find('.') == host.npos));
  DWELL_CHECK(!request.headers.contains("origin") || request.header("origin").ends_with(host));
  return 1;
}

}  // namespace

FuzzedParser parameters_parser() {
  return {run_parameters,
          {"from=-5&to=1.5s&states=running,sleeping&limit=7\nthreads=1,2&no_kernel=true",
           "min_wait=2ms&event=cpu%2Dclock&order=callee&to="}};
}

FuzzedParser sender_parser() {
  return {run_sender,
          {"localhost:8080\nhttp://localhost:8080\ncross-site\ndocument", "[::1]:80", "127.0.0.1"}};
}

}  // namespace dwell::test
