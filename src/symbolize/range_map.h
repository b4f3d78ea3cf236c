// Finds what covers an address, among ranges that may nest or coincide.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace dwell {

template <class Value>
class RangeMap {
 public:
  struct Entry {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Value value;
    std::uint64_t reach = 0;  // The highest end so far, which tells a search when to stop.
  };

  void add(std::uint64_t start, std::uint64_t end, Value value) {
    if (start < end) entries_.push_back({start, end, value});
  }

  // Call between adding and searching.
  void seal() {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.start < b.start; });
    entries_.shrink_to_fit();
    std::uint64_t reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.end);
  }

  // Of the entries that cover the address, those that start nearest to it, in the order added.
  std::vector<Entry> covering(std::uint64_t address) const {
    auto entry = std::partition_point(entries_.begin(), entries_.end(),
                                      [&](const Entry& e) { return e.start <= address; });
    std::vector<Entry> found;
    while (entry != entries_.begin() && (--entry)->reach > address) {
      if (!found.empty() && entry->start != found.back().start) break;
      if (entry->end > address) found.push_back(*entry);
    }
    std::reverse(found.begin(), found.end());
    return found;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace dwell
