#include "record/facts.h"

#include "os/machine.h"

namespace dwell {

void state_facts(Sink& sink, const LiveTarget& target, const Backend& backend,
                 const RecordOptions& options) {
  sink.fact("backend", backend.name);
  sink.fact("blind_to", backend.blind_to);
  sink.fact("target", target.description());
  sink.fact("frequency", std::to_string(options.frequency));
  sink.fact("min_wait_ns", std::to_string(options.min_wait));
  sink.fact("keep_over_ns", std::to_string(options.keep_over));
  sink.fact("kernel", kernel_release());
  sink.fact("architecture", "x86_64");
}

}  // namespace dwell
