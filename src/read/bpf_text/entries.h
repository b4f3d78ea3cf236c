// The entries of a BPF map, on their way to the sink.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "read/lines.h"
#include "read/totals/totals.h"

namespace dwell {

struct MapEntry {
  std::vector<const NamedFrame*> frames;  // Innermost first.
  std::int64_t weight = 0;
  std::string event;
  State state = State::unknown;
  std::string labels;
};

// The tools sort by weight, and one pid can come with several names. The sink knows one thread for
// a tid at a time, so the entries are passed on thread by thread.
class MapEntries {
 public:
  MapEntries(Import& import, Lines& lines) : import_(import), lines_(lines), totals_(import) {}

  const NamedFrame* frame(std::string_view text) { return totals_.frame(text); }
  void add(std::string thread, Tid tid, MapEntry entry);
  void flush();
  bool any() const { return any_; }

  // A stack that began at `line` and did not come to its number.
  void count_unfinished(std::uint64_t line);

 private:
  Import& import_;
  Lines& lines_;
  StackTotals totals_;
  std::map<std::pair<Tid, std::string>, std::vector<MapEntry>> by_thread_;
  std::size_t held_bytes_ = 0;
  bool any_ = false;
};

// Far more than a kernel's stack map holds. Beyond it, lines are taken for something else.
inline constexpr std::size_t kMostLinesOfEntry = 100'000;

}  // namespace dwell
