#include "web/browser_query.h"

#include <cstring>

#include "analysis/findings.h"
#include "analysis/row_filter.h"

namespace dwell {
namespace {

// DuckDB's own words for these speak of its function query() and its settings.
[[noreturn]] void explain_refusal(const Error& error) {
  const std::string_view text = error.what();
  if (text.find("single SELECT") != std::string_view::npos) {
    throw Error("only one SELECT is allowed here", "WITH, to name steps; dwell sql runs scripts");
  }
  if (text.starts_with("Permission Error")) throw Error("a query can read only this recording");
  throw Error(error.what(), error.remedy());
}

}  // namespace

Result prepare_browser_query(const Recording& recording, const Selection& selection,
                             const std::string& query) {
  select_trace_rows(recording, selection);
  if (strcasestr(query.c_str(), "finding") != nullptr) define_findings(recording, selection);
  try {
    return recording.query("DESCRIBE FROM query($1)", {query});
  } catch (const Error& error) {
    explain_refusal(error);
  }
}

}  // namespace dwell
