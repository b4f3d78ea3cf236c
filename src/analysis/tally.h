// Time added up by a key.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/time.h"

namespace dwell {

template <class Key>
using Tally = std::map<Key, Nanos>;

// Ties keep the order of their keys.
template <class Key>
std::vector<std::pair<Key, Nanos>> heaviest_first(const Tally<Key>& tally) {
  std::vector<std::pair<Key, Nanos>> ranked(tally.begin(), tally.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return ranked;
}

}  // namespace dwell
