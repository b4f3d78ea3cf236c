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

// Text pasted from a web page has no-break spaces.
std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  std::string result;
  for (std::size_t at = 0; (at = text.find(kNoBreak)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).push_back(' ');
    text.remove_prefix(at + kNoBreak.size());
  }
  return result.append(text);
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
  const std::string text = with_plain_spaces(plain_text(bytes));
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
