// The list of backends, and the choice among them.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "record/recorder.h"

namespace dwell {

// The best first.
const std::vector<Backend>& backends();

struct ChosenBackend {
  const Backend* backend = nullptr;
  std::unique_ptr<Recorder> recorder;
  // What stood in the way of the best one, if that was passed over.
  std::optional<Obstacle> obstacle;
};

// `name` is a backend's, or "auto" for the best that works. Throws Error.
ChosenBackend choose_backend(std::string_view name, const RecordOptions& options, Sink& sink);

}  // namespace dwell
