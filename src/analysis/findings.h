// The few things that cost the most time. The rules are the SQL files of findings/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace dwell {

// A row of the view `findings`.
struct Finding {
  std::string name;
  std::string title;  // "Hot lock" for hot_lock.
  Nanos ns = 0;
  std::string summary;
  std::optional<std::int64_t> path_id;
  std::string command;  // Ready to paste.
};

// A filter that the command of a finding takes over, unless it sets that option itself.
struct GivenFilter {
  std::string option;
  std::string value;
};

// Defines `findings`, and computes what lies behind it. Call it once, after apply_selection(),
// which leaves this out so that other commands do not pay for it.
void define_findings(const Recording& recording, const Selection& selection);

// Defines them too. The greatest loss comes first.
std::vector<Finding> find_findings(const Recording& recording, const Selection& selection,
                                   const std::vector<GivenFilter>& filters);

// The files, comments included.
std::string findings_sql();

}  // namespace dwell
