// What the pages of `locks` and `syscalls` are made of.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/overview.h"
#include "analysis/profile.h"
#include "analysis/spread.h"
#include "base/json.h"
#include "render/page.h"
#include "render/table.h"

namespace dwell {

struct Listing {
  Terminal terminal;
  Overview overview;
  std::string filters;  // As typed.

  // A page that begins with the recording's name, the filters and the losses.
  Page begin() const;
  void add_table(const Table& table, Page& page) const;
  // "dwell NAME FILE REST", for the user to paste.
  std::string command(std::string_view name, std::string_view rest = {}) const;
};

void add_heading(const std::string& heading, const std::string& note, Page& page);
// Says how many of `all` are not shown, if any.
void add_remainder(std::int64_t all, std::size_t shown, Page& page);
// The commands are never cut or broken.
std::string dig_in(const std::vector<std::string>& commands, const Terminal& terminal);

// An offset that --from and --to read back exactly to the microsecond: "1.204311s".
std::string format_offset(Nanos ts);
// "--from … --to …", around this stretch.
std::string time_filters(Nanos ts, Nanos dur);

// "~1,204" if it is estimated.
std::string format_count(double count, bool estimated);
// Total, count, median, p99 and maximum, and then `more`.
std::vector<Table::Column> spread_columns(const std::string& total, const std::string& count,
                                          const std::vector<Table::Column>& more);
std::vector<std::string> spread_cells(const Spread& spread, const std::vector<std::string>& more);
void add_fields(const Spread& spread, JsonWriter& json);

// Innermost first, with the lines of the program's own functions: "poll ← load (a.c:4) ← main".
// From the first of those on, the language's own libraries are left out.
std::string backtrace(const Profile& profile, std::int64_t path_id);
// An array of names, root first.
void add_frames(const Profile& profile, std::int64_t path_id, JsonWriter& json);

}  // namespace dwell
