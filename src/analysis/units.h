// The names of units, as pprof and other tools spell them.
#pragma once

#include "analysis/sampled_events.h"

namespace dwell {

// One that is not known is a count.
WeightUnit unit_named(const std::string& name);

}  // namespace dwell
