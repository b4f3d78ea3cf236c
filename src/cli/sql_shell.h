// Gathers lines into SQL statements and dot commands, and runs them. It does not care whether the
// lines come from the command line, a pipe or the prompt.
#pragma once

#include <string>
#include <string_view>

#include "analysis/selection.h"
#include "cli/sql_output.h"
#include "store/recording.h"

namespace dwell {

class SqlShell {
 public:
  SqlShell(const Recording& recording, const Selection& selection, std::string format);

  // Runs what the line completes. Throws Error, after which it is ready for a new statement.
  void feed(std::string_view line);
  // At the end of the input, the last statement needs no semicolon.
  void finish();
  void page_long_tables() { paging_ = Paging::if_long; }
  void cancel() { pending_.clear(); }

  bool within_statement() const { return !pending_.empty(); }
  bool has_quit() const { return has_quit_; }
  bool has_run_anything() const { return has_run_; }

 private:
  void need_findings();
  void run_dot_command(std::string_view line);

  const Recording& recording_;
  const Selection& selection_;
  std::string format_;
  std::string pending_;
  bool has_quit_ = false;
  bool has_run_ = false;
  bool has_findings_ = false;
  Paging paging_ = Paging::never;
};

}  // namespace dwell
