#include "store/schema.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/text.h"

DWELL_EMBEDDED(store_schema)
DWELL_EMBEDDED(store_views)
DWELL_EMBEDDED(store_trace_schema)
DWELL_EMBEDDED(store_trace_views)

namespace dwell {

std::string_view schema_sql() {
  static const std::string sql =
      std::string(embedded_store_schema()).append(embedded_store_trace_schema());
  return sql;
}

std::string_view views_sql() {
  static const std::string sql =
      std::string(embedded_store_views()).append(embedded_store_trace_views());
  return sql;
}

std::vector<Definition> definitions_in(std::string_view sql) {
  std::vector<Definition> definitions;
  std::string heading;
  std::string_view kind;
  for (const std::string_view line : split(sql, '\n')) {
    const std::size_t dashes = std::min(line.find("-- "), line.size());
    std::string_view code = line.substr(0, dashes);
    const std::string comment(trim(line.substr(std::min(dashes + 2, line.size()))));
    if (line.starts_with("--")) {
      heading += (heading.empty() ? "" : " ") + comment;
      continue;
    }
    if (line.starts_with("CREATE ")) {
      take_word(code);
      kind = take_word(code);
      if (kind == "TABLE" || kind == "VIEW") {
        definitions.push_back({std::string(take_word(code)), heading});
      }
    } else if (!comment.empty() && (kind == "TABLE" || kind == "VIEW")) {
      // A table's column is its line's first word, and a view's is the last.
      code = code.substr(0, code.find_last_not_of(", ") + 1);
      const std::string_view column =
          kind == "TABLE" ? take_word(code) : code.substr(code.find_last_of(". ") + 1);
      definitions.back().column_comments[std::string(column)] = comment;
    }
    heading.clear();
  }
  return definitions;
}

}  // namespace dwell
