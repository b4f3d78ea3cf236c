// The syntax of config files, which is that of perf's and git's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dwell {

struct ConfigLine {
  enum class Kind : unsigned char { section, assignment, malformed };
  Kind kind = Kind::malformed;
  unsigned number = 0;
  std::string section;  // In lower case, as is the key.
  std::string key;
  std::string value;  // Without quotes and comment. For a malformed line, its text.
};

// Leaves out blank lines and comments.
std::vector<ConfigLine> parse_config(std::string_view bytes);

}  // namespace dwell
