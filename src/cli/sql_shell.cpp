#include "cli/sql_shell.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "analysis/findings.h"
#include "analysis/sql_catalog.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/spelling.h"
#include "cli/sql_output.h"
#include "cli/standard_output.h"
#include "render/table.h"

namespace dwell {
namespace {

constexpr std::string_view kHelp =
    R"(A statement may take several lines, and ends with a semicolon.
  .tables          List the tables and views.
  .schema [NAME]   Describe the columns of one, or of all.
  .format FORMAT   Print answers as table, csv, tsv or json.
  .help            Show this.
  .quit            Leave, as Ctrl-D does. Ctrl-C cancels a line or a query.
)";

// What ends the quotation or comment that `sql` starts with; empty if it starts with neither.
std::string_view closer_of(std::string_view sql) {
  if (sql.starts_with("--")) return "\n";
  if (sql.starts_with("/*")) return "*/";
  if (sql[0] == '\'' || sql[0] == '"') return sql.substr(0, 1);
  if (sql[0] != '$') return {};
  const auto* tag_end = std::find_if_not(sql.begin() + 1, sql.end(), [](unsigned char letter) {
    return std::isalpha(letter) != 0 || letter == '_';
  });
  if (tag_end == sql.end() || *tag_end != '$') return {};
  return {sql.begin(), tag_end + 1};
}

enum class Progress : std::uint8_t { blank, unfinished, finished };

Progress progress_of(std::string_view sql) {
  Progress progress = Progress::blank;
  while (!sql.empty()) {
    const std::string_view closer = closer_of(sql);
    const bool comment = closer == "\n" || closer == "*/";
    if (!comment && std::isspace(static_cast<unsigned char>(sql[0])) == 0) {
      progress = sql[0] == ';' ? Progress::finished : Progress::unfinished;
    }
    const std::size_t end = closer.empty() ? 1 : sql.find(closer, closer.size());
    if (end == std::string_view::npos) return Progress::unfinished;
    sql.remove_prefix(end + closer.size());
  }
  return progress;
}

void list_tables(const Recording& recording) {
  Table table({{}, {}});
  for (const Definition& relation : documented_relations()) {
    const std::string& comment = relation.comment;
    table.add({relation.name, comment.substr(0, std::min(comment.find(". "), comment.size()) + 1)});
  }
  const Result own = recording.query(
      "SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory' AND NOT "
      "regexp_matches(table_name, '^finding_|_finding$') ORDER BY 1");
  for (std::size_t row = 0; row < own.rows(); ++row) {
    table.add({std::string(own.text(row, 0)), "In memory."});
  }
  write_stdout(table.text(terminal_of(STDOUT_FILENO)));
}

void describe(const Recording& recording, std::string_view name) {
  std::vector<Definition> relations = documented_relations();
  if (!name.empty()) {
    std::erase_if(relations, [&](const Definition& other) { return other.name != name; });
    if (relations.empty()) relations.push_back({std::string(name)});
  }
  std::string text;
  for (const Definition& relation : relations) {
    Table table({{}, {}, {}});
    for (const ColumnDescription& column : columns_of(recording, relation)) {
      table.add({column.name, column.type, column.comment});
    }
    const std::string head = relation.name + (relation.comment.empty() ? "" : ": ");
    text += paragraphs(printable(head + relation.comment)) + table.text({}, 2);
  }
  write_stdout(text.substr(1));
}

}  // namespace

SqlShell::SqlShell(const Recording& recording, const Selection& selection, std::string format)
    : recording_(recording), selection_(selection), format_(std::move(format)) {}

void SqlShell::need_findings() {
  if (!std::exchange(has_findings_, true)) define_findings(recording_, selection_);
}

void SqlShell::feed(std::string_view line) {
  if (pending_.empty() && trim(line).starts_with('.')) {
    has_run_ = true;
    run_dot_command(line);
    return;
  }
  const bool first = pending_.empty();
  pending_.append(line) += '\n';
  // Scanning at every line would make a long statement cost its length squared.
  if (!first && line.find_first_of(";/") == std::string_view::npos) return;
  if (progress_of(pending_) != Progress::unfinished) finish();
}

void SqlShell::finish() {
  const std::string sql = std::exchange(pending_, {});
  if (progress_of(sql) == Progress::blank) return;
  has_run_ = true;
  if (strcasestr(sql.c_str(), "finding") != nullptr) need_findings();
  recording_.stream(sql, *sql_printer(format_, paging_));
}

void SqlShell::run_dot_command(std::string_view line) {
  line = line.substr(0, line.find(';'));
  const std::string command(take_word(line));
  const std::string argument(trim(line));
  if (command == ".tables") {
    list_tables(recording_);
  } else if (command == ".schema") {
    need_findings();
    describe(recording_, argument);
  } else if (command == ".format" || command == ".mode") {
    const std::vector<std::string> formats = sql_formats();
    if (std::count(formats.begin(), formats.end(), argument) == 0) {
      throw Error(command + " takes " + alternatives(formats));
    }
    format_ = argument;
  } else if (command == ".help") {
    write_stdout(kHelp);
  } else if (command == ".quit" || command == ".exit" || command == ".q") {
    has_quit_ = true;
  } else {
    throw Error("there is no command " + command,
                nearest(command, {".tables", ".schema", ".format", ".quit"}).value_or(".help"));
  }
}

}  // namespace dwell
