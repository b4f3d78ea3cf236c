#include "analysis/sql_catalog.h"

#include "analysis/findings.h"
#include "analysis/selection.h"

namespace dwell {

std::vector<Definition> documented_relations() {
  return definitions_in(
      std::string(views_sql()).append(schema_sql()).append(analysis_sql()).append(findings_sql()));
}

std::vector<ColumnDescription> columns_of(const Recording& recording, const Definition& relation) {
  const Result rows = recording.query("DESCRIBE FROM query_table($1)", {relation.name});
  std::vector<ColumnDescription> columns;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const std::string name(rows.text(row, 0));
    const auto comment = relation.column_comments.find(name);
    columns.push_back({name, std::string(rows.text(row, 1)),
                       comment != relation.column_comments.end() ? comment->second : ""});
  }
  return columns;
}

}  // namespace dwell
