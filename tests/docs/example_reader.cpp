// Times of functions: the line "#timings", then "NANOSECONDS FUNCTION" on each.
#include <algorithm>

#include "base/text.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/totals/totals.h"

namespace dwell {
namespace {

Match recognise_timings(const Probe& probe) {
  return std::ranges::count(probe.lines, "#timings") > 0 ? Match::certain : Match::no;
}

Nanos read_timings(Input& input, Import& import) {
  Lines lines(input, import);
  StackTotals totals(import);
  import.sink().fact("unit:time", "nanoseconds");
  while (std::optional<std::string_view> line = lines.next()) {
    if (line->empty() || line->starts_with('#')) continue;
    const auto weight = parse_integer<std::int64_t>(take_word(*line));
    if (!weight || !totals.admit(*weight)) {
      lines.reject();
      continue;
    }
    const NamedFrame* function = totals.frame(trim(*line));
    totals.add({.frames = {&function, 1}, .weight = *weight, .event = "time"});
  }
  return 0;
}

}  // namespace

Format timings_format() { return {"timings", recognise_timings, read_timings}; }

}  // namespace dwell
