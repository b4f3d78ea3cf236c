#include "record/backends.h"

#include <fmt/core.h>

#include "base/error.h"
#include "record/bpf/backend.h"
#include "record/perf/backend.h"
#include "record/proc/backend.h"

namespace dwell {

const std::vector<Backend>& backends() {
  static const std::vector<Backend> all{bpf_backend(), perf_backend(), proc_backend()};
  return all;
}

ChosenBackend choose_backend(std::string_view name, const RecordOptions& options, Sink& sink) {
  ChosenBackend chosen;
  std::string causes;
  std::string remedies;
  for (const Backend& backend : backends()) {
    if (name != "auto" && name != backend.name) continue;
    if (options.trace && &backend != &backends().front()) break;
    std::optional<Obstacle> obstacle = backend.probe();
    if (!obstacle) {
      try {
        chosen.recorder = backend.create(options, sink);
        chosen.backend = &backend;
        return chosen;
      } catch (const Error& error) {
        obstacle = Obstacle{error.what(), error.remedy()};
      }
    }
    causes += fmt::format("{}the {} backend cannot be used: {}", causes.empty() ? "" : "; ",
                          backend.name, obstacle->cause);
    remedies += obstacle->remedy + "\n";
    if (!chosen.obstacle) chosen.obstacle = obstacle;
  }
  if (options.trace) throw Error("cannot trace: " + causes, remedies + "leave out --trace");
  if (name != "auto") remedies += "--backend auto, which takes the best one that works";
  throw Error(causes, remedies);
}

}  // namespace dwell
