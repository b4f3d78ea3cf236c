// What `meta` says of every live recording.
#pragma once

#include "record/live_target.h"

namespace dwell {

void state_facts(Sink& sink, const LiveTarget& target, const Backend& backend,
                 const RecordOptions& options);

}  // namespace dwell
