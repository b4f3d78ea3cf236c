// A trace in, the answer of a view or of a command out.
#pragma once

#include <algorithm>
#include <string>

#include "analysis/selection.h"
#include "reading/reading_fixture.h"
#include "traces/trace.h"

namespace dwell::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class TracedTest : public ReadingTest {
 protected:
  void given_trace(const std::string& trace) { given(traced(trace)); }

  // The rows of a query on the analyses' views: "1 a | 2 NULL". ms() turns nanoseconds into whole
  // milliseconds, and leaf() a path into its innermost function.
  std::string rows(const std::string& query) {
    const Recording recording(dir_ / "recording.dwell");
    apply_selection(recording, {});
    const Result result = recording.query(
        "CREATE MACRO ms(ns) AS round(ns / 1e6)::BIGINT;"
        "CREATE MACRO leaf(id) AS"
        "  (SELECT frames[-1] FROM paths p JOIN stacks USING (stack_id) WHERE p.path_id = id);"
        "SELECT concat_ws(' ', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') "
        "FROM (" +
        query + "))");
    std::string text;
    for (std::size_t row = 0; row < result.rows(); ++row) {
      text.append(row > 0 ? " | " : "").append(result.text(row, 0));
    }
    return text;
  }

  static long lines_of(const std::string& text) {
    return std::count(text.begin(), text.end(), '\n');
  }
};

}  // namespace dwell::test
