// The SQL that defines a recording, from the program's own copy.
#pragma once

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
  std::string_view name;
  std::string_view sql;  // With its comments.
};

// The tables and views that such a text creates, one to a paragraph.
std::vector<Definition> definitions_in(std::string_view sql);

}  // namespace dwell
