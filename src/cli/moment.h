// The values of --from and --to.
#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace dwell {

// When a recording was made. An imported one may not know.
struct RecordedTime {
  std::optional<Nanos> start_realtime;
  Nanos duration = 0;
};

// Reads an offset ("1.5s"), a date and time ("2025-03-01 14:05:09.25", in local time unless it ends
// in Z or +01:00) or a time of day, and returns the offset from the recording's start.
// Throws UsageError, which names `option`.
Nanos parse_moment(const std::string& text, const std::string& option,
                   const RecordedTime& recorded);

// In local time, as parse_moment() reads it.
std::string format_moment(Nanos realtime);

}  // namespace dwell
