// A route of the JSON API, declared as data. docs/api.md is made from it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "web/parameters.h"
#include "web/served_file.h"

namespace dwell {

class QueryWatchdog;

// A connection with a selection applied. It lasts as long as the request.
struct SelectedRecording {
  const Recording& recording;
  Selection selection;
};

// One request, on a thread of its own. If its client leaves or supersedes it, its queries throw.
class ApiCall {
 public:
  ApiCall(const RequestParameters& parameters, const ServedFile& file, const ServedFile* baseline,
          QueryWatchdog& watchdog);

  const RequestParameters& parameters() const { return parameters_; }
  // The shared parameters. Reading them runs no query.
  const WebSelection& wanted() const { return wanted_; }

  // FILE, or the baseline if the request says file=baseline.
  const ServedFile& file() const { return file_; }
  // That of `dwell ui --baseline`, or null.
  const ServedFile* baseline() const { return baseline_; }

  // file() with wanted() applied, on first use. What a route creates in it is private.
  const Recording& recording() { return selected().recording; }
  const Selection& selection() { return selected().selection; }

  // A further connection: for another range, for the baseline, or with {} for everything.
  SelectedRecording open(const ServedFile& file, const WebSelection& wanted);

  // For long loops that run no query.
  void throw_if_abandoned() const;

 private:
  const SelectedRecording& selected();

  const RequestParameters& parameters_;
  WebSelection wanted_;
  const ServedFile& file_;
  const ServedFile* baseline_;
  QueryWatchdog& watchdog_;
  std::optional<SelectedRecording> selected_;
};

struct Route {
  std::string name;         // "latency/points" is served as api/latency/points, by GET and POST.
  std::string description;  // Markdown: what it is for, and the fields of its answer.
  // Besides shared_parameters(). A request with any other is refused. SQL from the browser must be
  // called `query`: such a request is answered in a child process (web/isolation.h).
  std::vector<RouteParameter> parameters;
  // Returns the body, or throws Error.
  std::function<std::string(ApiCall&)> answer;
  std::string content_type = kJsonType;
  bool cached = true;  // Whether the same parameters always give the same answer.
};

// In the order of the reference. An area's are made by AREA_routes() in routes/AREA.cpp.
std::vector<Route> all_routes();

std::vector<RouteParameter> shared_parameters();

}  // namespace dwell
