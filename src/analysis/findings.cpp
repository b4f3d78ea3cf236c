#include "analysis/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "analysis/pasted.h"
#include "base/embedded.h"
#include "base/shell.h"
#include "store/schema.h"

DWELL_EMBEDDED(finding_inputs)
DWELL_EMBEDDED(finding_kinds)
DWELL_EMBEDDED(findings_ranked)

namespace dwell {
namespace {

constexpr std::string_view kSuffix = "_finding";

std::string candidates_sql(const Selection& selection) {
  std::string all;
  for (const Definition& view : definitions_in(embedded_finding_kinds())) {
    if (!view.name.ends_with(kSuffix)) continue;
    all += fmt::format("{}SELECT '{}' AS name, ns, summary, path_id, command FROM {}",
                       all.empty() ? "" : " UNION ALL ",
                       view.name.substr(0, view.name.size() - kSuffix.size()), view.name);
  }
  return fmt::format("CREATE VIEW finding_candidates AS FROM ({}) WHERE {};\n", all,
                     selection.states.empty());
}

// The kinds read the inputs some thirty times, and each time a view would be bound and run anew.
std::string as_tables(std::string sql) {
  constexpr std::string_view kView = "\nCREATE VIEW ";
  for (std::size_t at = 0; (at = sql.find(kView, at)) != std::string::npos;) {
    sql.replace(at, kView.size(), "\nCREATE TABLE ");
  }
  return sql;
}

std::string finding_title(std::string name) {
  std::replace(name.begin(), name.end(), '_', ' ');
  if (name.starts_with("cpu ")) name.replace(0, 3, "CPU");
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

std::string command_line(const std::vector<std::string_view>& words, const std::string& path,
                         const std::vector<GivenFilter>& filters) {
  const auto sets = [&](std::string_view option) {
    return std::find(words.begin(), words.end(), option) != words.end();
  };
  std::string line = command_on(shell_word(words.at(0)), path);
  for (std::size_t i = 1; i < words.size(); ++i) line += " " + shell_word(words[i]);
  for (const auto& [option, value] : filters) {
    const bool names_threads = option == "--pid" || option == "--thread";
    if (sets(option) || (names_threads && sets("--tid"))) continue;
    line += " " + option + " " + shell_word(value);
  }
  return line;
}

}  // namespace

void define_findings(const Recording& recording, const Selection& selection) {
  recording.query(
      as_tables(std::string(embedded_finding_inputs()).append(embedded_finding_kinds())) +
      candidates_sql(selection).append(embedded_findings_ranked()));
}

std::vector<Finding> find_findings(const Recording& recording, const Selection& selection,
                                   const std::vector<GivenFilter>& filters) {
  // The rest of the report needs it too, and it is most of the work.
  recording.query(
      "CREATE TABLE kinds_once AS FROM wait_kinds; CREATE OR REPLACE VIEW wait_kinds AS FROM "
      "kinds_once");
  define_findings(recording, selection);
  const Result rows = recording.query("SELECT name, ns, summary, path_id, command FROM findings");
  std::vector<Finding> findings;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    findings.push_back(
        {.name = std::string(rows.text(row, 0)),
         .title = finding_title(std::string(rows.text(row, 0))),
         .ns = rows.integer(row, 1),
         .summary = std::string(rows.text(row, 2)),
         .path_id = rows.is_null(row, 3) ? std::nullopt : std::optional(rows.integer(row, 3)),
         .command = command_line(rows.texts(row, 4), recording.path(), filters)});
  }
  return findings;
}

std::string findings_sql() {
  return std::string(embedded_findings_ranked())
      .append(embedded_finding_kinds())
      .append(embedded_finding_inputs());
}

}  // namespace dwell
