// The answers behind the overview, for its routes and for a saved report. docs/api.md has the
// fields.
#pragma once

#include <string>
#include <string_view>

#include "analysis/levels.h"
#include "analysis/selection.h"
#include "base/json.h"

namespace dwell {

// Every recording here has been through apply_selection(). `baseline` may be null.
std::string recording_json(const Recording& recording, const Recording* baseline);
std::string threads_json(const Recording& recording);
std::string activity_json(const Recording& recording, const Selection& selection);
// Call it once for a Recording.
std::string summary_json(const Recording& recording, const Selection& selection);

// About one for every three pixels of a wide window.
inline constexpr std::size_t kLevelSteps = 400;

// {"from": TS, "to": TS, "series": {NAME: [LEVEL...]}}
void write_levels(JsonWriter& json, const LevelCurves& curves);

}  // namespace dwell
