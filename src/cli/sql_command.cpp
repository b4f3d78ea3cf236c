#include <unistd.h>

#include <cerrno>

#include "analysis/row_filter.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "cli/busy_notice.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "cli/sql_output.h"
#include "cli/sql_prompt.h"
#include "cli/sql_shell.h"
#include "cli/user_files.h"

namespace dwell {
namespace {

// A lone argument is the query if it is plainly no file, since FILE has a default.
Arguments with_query_found(Arguments arguments) {
  const std::string word = arguments.text("FILE").value_or("");
  const bool like_query = word.find_first_of(" \n") != std::string::npos || word == ".tables" ||
                          word == ".schema" || word == ".help";
  if (like_query && !arguments.has("QUERY") && !word.ends_with(".dwell") &&
      access(word.c_str(), F_OK) != 0) {
    arguments.values.erase("FILE");
    arguments.values["QUERY"] = {word};
  }
  return arguments;
}

void run_script(SqlShell& shell, std::string_view script) {
  for (const std::string_view line : split(script, '\n')) {
    shell.feed(line);
    if (shell.has_quit()) return;
  }
  shell.finish();
  if (!shell.has_run_anything()) {
    throw UsageError("no query given", "dwell sql FILE 'SELECT * FROM threads'");
  }
}

int run_sql(const Arguments& given) {
  const Arguments arguments = with_query_found(given);
  if (arguments.text("FILE") == "-" && arguments.text("QUERY").value_or("-") == "-") {
    throw UsageError("the file and the query cannot both come from standard input",
                     "dwell sql - QUERY");
  }
  const Reading reading = open_reading(arguments);
  select_trace_rows(reading.recording, reading.selection);
  reading.recording.define_all();  // For SHOW TABLES, and DuckDB's hints at a mistyped name.
  SqlShell shell(reading.recording, reading.selection,
                 arguments.text("--format").value_or("table"));
  if (const auto query = arguments.text("QUERY"); query && query != "-") {
    shell.page_long_tables();
    run_script(shell, *query);
  } else if (isatty(STDIN_FILENO) != 0) {
    end_busy_notice();
    run_prompt(reading.recording, shell);
  } else if (const auto script = read_all(STDIN_FILENO)) {
    run_script(shell, plain_text(*script));
  } else {
    throw Error("cannot read a query from standard input: " + errno_text(errno));
  }
  return 0;
}

}  // namespace

Command sql_command() {
  return {
      .name = "sql",
      .summary = "Query a recording with SQL",
      .description =
          "Runs SQL on a recording. Without a query it opens a prompt, or reads a script from "
          "standard input if that is no terminal. \".tables\" lists the tables and views, and "
          "\".schema NAME\" describes one.\n\n"
          "The filters apply to threads, thread_time, samples, waits and the tables of a trace. "
          "Times are nanoseconds. A query can neither change the recording nor reach another file.",
      .options = reading_options(
          {{"QUERY", "", "One or more statements in DuckDB's SQL."}, sql_format_option()}),
      .examples =
          {{"dwell sql recording.dwell 'SELECT state, sum(ns) FROM thread_time GROUP BY state'",
            "Add up the time in each state."},
           {"dwell sql recording.dwell 'FROM waits ORDER BY dur DESC LIMIT 10' --format csv",
            "List the ten longest waits as CSV."},
           {"dwell sql recording.dwell '.schema waits'", "Describe the columns of a view."},
           {"dwell sql", "Open a prompt on recording.dwell."}},
      .run = run_sql,
  };
}

}  // namespace dwell
