// The SQL that defines a recording, from the program's own copy.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

// Kept in `meta` as format_version. It rises when an older dwell would misread a file.
inline constexpr int kFormatVersion = 1;
inline constexpr std::string_view kFormatVersionKey = "format_version";
// In `meta`: "true" once the recorder has written everything.
inline constexpr std::string_view kFinishedKey = "finished";

std::string_view schema_sql();
std::string_view views_sql();

struct Definition {
  std::string name;
  std::string comment;  // The lines above it, joined.
  // The comments at the ends of its lines, by the column that such a line defines.
  std::map<std::string, std::string> column_comments;
};

// The tables and views that such a text creates. Each CREATE is at the start of a line.
std::vector<Definition> definitions_in(std::string_view sql);

}  // namespace dwell
