// What was recorded, how, and what is missing from it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/sampled_events.h"
#include "model/events.h"
#include "model/state.h"
#include "store/recording.h"

namespace dwell {

struct Overview {
  std::string path;
  std::map<std::string, std::string> meta;
  std::vector<Loss> losses;
  SampledEvent event;  // The one that is shown.
  std::vector<std::string> other_events;
  // Of the selection.
  std::int64_t threads = 0;
  std::int64_t processes = 0;
  StateTimes states;  // In the unit of `event`.

  // Empty, or 0, where `meta` has no such fact.
  std::string text(const std::string& key) const;
  std::int64_t number(const std::string& key) const;
};

Overview read_overview(const Recording& recording);

}  // namespace dwell
