#include "cli/config_file.h"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text.h"

namespace dwell {
namespace {

std::string from_utf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) return bytes;
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? text : bytes;
}

// UTF-8 without a mark, with "\n" after each line.
std::string plain_text(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = wide ? from_utf16(std::string(bytes)) : std::string(bytes);
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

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
  const std::string text = plain_text(bytes);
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
