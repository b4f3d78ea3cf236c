#include "cli/view_command.h"

#include <algorithm>

#include "analysis/row_filter.h"
#include "base/error.h"
#include "cli/reading.h"
#include "cli/sql_output.h"
#include "store/schema.h"

namespace dwell {
namespace {

std::string comment_of_view(const std::string& view) {
  for (const Definition& definition : definitions_in(analysis_sql())) {
    if (definition.name == view && !definition.comment.empty()) return definition.comment;
  }
  throw Error("commands.inc names the view " + view + ", and src/analysis documents none such",
              "a comment, and below it CREATE VIEW " + view + " at the start of a line");
}

int print_view(const std::string& view, const Arguments& arguments) {
  const Reading reading = open_reading(arguments);
  select_trace_rows(reading.recording, reading.selection);
  reading.recording.stream(
      "FROM " + view, *sql_printer(arguments.text("--format").value_or("table"), Paging::if_long));
  return 0;
}

}  // namespace

Command view_command(const std::string& name, const std::string& view) {
  const std::string comment = comment_of_view(view);
  return {
      .name = name,
      .summary = comment.substr(0, std::min(comment.find(". "), comment.rfind('.'))),
      .description = comment + "\n\n`dwell sql '.schema " + view + "'` describes the columns.",
      .options = reading_options({sql_format_option()}),
      .examples = {{"dwell " + name, "Print it for recording.dwell."},
                   {"dwell " + name + " --from 2s --format csv", "Leave out the start, as CSV."}},
      .run = [view](const Arguments& arguments) { return print_view(view, arguments); },
  };
}

}  // namespace dwell
