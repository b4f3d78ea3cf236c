// The answer of `idle`. docs/idle.md describes it.
#pragma once

#include <string>

#include "analysis/idle_cpus.h"
#include "render/page.h"
#include "render/plot.h"

namespace dwell {

// One screen with alike stretches folded, or with `each` every stretch by itself.
void write_idle_cpus(const Recording& recording, const IdleCpus& idle, bool each, Page& page);
std::string idle_cpus_json(const IdleCpus& idle);
Plot idle_cpus_plot(const Recording& recording, const IdleCpus& idle);

}  // namespace dwell
