#include "web/route.h"

#include "web/watchdog.h"

namespace dwell {

#define DWELL_ROUTES(area) std::vector<Route> area##_routes();
#include "web/routes.inc"
#undef DWELL_ROUTES

std::vector<Route> all_routes() {
  std::vector<Route> routes;
#define DWELL_ROUTES(area) \
  for (Route & route : area##_routes()) routes.push_back(std::move(route));
#include "web/routes.inc"
#undef DWELL_ROUTES
  return routes;
}

std::vector<RouteParameter> shared_parameters() {
  return {
      {"from", "Only time after this: nanoseconds from the start, or with a unit, as in `1.5s`."},
      {"to", "Only time before this."},
      {"threads", "Only these values of `thread_id`, separated by commas."},
      {"states", "Only time in these states, separated by commas."},
      {"no_kernel", "`1` hides kernel frames."},
      {"min_wait", "Drops shorter waits."},
      {"event", "Which event of an imported profile to read."},
      {"file", "`baseline` reads the file of `--baseline` instead of FILE."},
      {"slot", "Any name. A later request with the same one stops this one, with status 409."},
  };
}

ApiCall::ApiCall(const RequestParameters& parameters, const ServedFile& file,
                 const ServedFile* baseline, QueryWatchdog& watchdog)
    : parameters_(parameters),
      wanted_(selection_in(parameters)),
      file_(file),
      baseline_(baseline),
      watchdog_(watchdog) {}

SelectedRecording ApiCall::open(const ServedFile& file, const WebSelection& wanted) {
  const Recording& recording = watchdog_.connect(file.recording());
  return {recording, apply_web_selection(recording, wanted)};
}

const SelectedRecording& ApiCall::selected() {
  return selected_ ? *selected_ : selected_.emplace(open(file_, wanted_));
}

void ApiCall::throw_if_abandoned() const {
  if (watchdog_.fired()) throw Error("interrupted");
}

}  // namespace dwell
