#include "cli/config_file.h"

#include <cctype>
#include <optional>

#include "base/text.h"
#include "cli/user_files.h"

namespace dwell {
namespace {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

// The text before a comment, less its quotes. Empty if a quote is left open.
std::optional<std::string> unquoted(std::string_view text) {
  std::string result;
  std::size_t kept = 0;  // White space at the end counts only within quotes.
  bool quoted = false;
  for (const char letter : trim(text)) {
    if (!quoted && (letter == '#' || letter == ';')) break;
    if (letter == '"') {
      quoted = !quoted;
      continue;
    }
    result += letter;
    if (quoted || (letter != ' ' && letter != '\t')) kept = result.size();
  }
  if (quoted) return std::nullopt;
  return result.substr(0, kept);
}

}  // namespace

std::vector<ConfigLine> parse_config(std::string_view bytes) {
  using Kind = ConfigLine::Kind;
  std::string text = plain_text(bytes);
  // Text pasted from a web page has no-break spaces.
  for (std::size_t at = 0; (at = text.find("\u00a0", at)) != std::string::npos;) {
    text.replace(at, 2, " ");
  }
  std::vector<ConfigLine> lines;
  std::string section;
  unsigned number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (const std::size_t end = line.find(']'); line.starts_with('[') && end != line.npos) {
      section = lower_case(trim(line.substr(1, end - 1)));
      lines.push_back({Kind::section, number, section});
      line = trim(line.substr(end + 1));
    }
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    const std::size_t equals = line.find('=');
    const auto value = equals == line.npos ? std::nullopt : unquoted(line.substr(equals + 1));
    if (value && equals != 0) {
      const std::string key = lower_case(trim(line.substr(0, equals)));
      lines.push_back({Kind::assignment, number, section, key, *value});
    } else {
      lines.push_back({Kind::malformed, number, section, "", std::string(line)});
    }
  }
  return lines;
}

}  // namespace dwell
