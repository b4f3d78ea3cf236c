#include "read/totals/chatter.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace dwell {
namespace {

constexpr auto kNone = std::string_view::npos;

constexpr std::array<std::string_view, 9> kBanners{
    "Tracing ",  "Sampling at ",   "Attaching ",      "Attached ",      "Detaching...",
    "Warning: ", "Script started", "Script done on ", "[sudo] password"};

// "$ ", "me@host:~/src$ ", "[me@host src]# ", "bash-5.2$ ", "host% ", "PS C:\src> ".
bool starts_with_prompt(std::string_view line) {
  if (line.starts_with("PS ")) return line.find('>') != kNone;
  for (std::size_t at = 0; (at = line.find_first_of("$#%;", at)) != kNone; ++at) {
    if (line[at] == ';') break;
    if (at + 1 < line.size() && line[at + 1] != ' ') continue;
    if (at == 0) return true;
    // "Main$ 12" is a frame of Scala's, with its weight.
    const std::string_view command = trim(line.substr(at + 1));
    if (!command.empty() && command.find_first_not_of("0123456789., ") == kNone) return false;
    const std::string_view prompt = line.substr(0, at);
    if (prompt.find_first_of("@~") != kNone) return true;
    return prompt.find(' ') == kNone && command.find(';') == kNone;
  }
  return false;
}

// People type a space after a semicolon, and tools put none between frames.
bool is_weighted_stack(std::string_view line) {
  const std::size_t space = line.find_last_not_of("0123456789");
  if (space == kNone || space + 1 == line.size() || line[space] != ' ') return false;
  const auto is_joint = [](char first, char second) { return first == ';' && second != ' '; };
  return std::adjacent_find(line.begin(), line.end(), is_joint) != line.end();
}

}  // namespace

bool is_chatter(std::string_view line) {
  line = trim(line);
  if (line.starts_with("^C")) line.remove_prefix(2);
  if (line.empty() || line == "[...]") return true;
  if (starts_with_prompt(line)) return !is_weighted_stack(line);
  // A thread may be called "#1" or "Tracing agent", and then its frames follow.
  if (line.find(';') != kNone) return false;
  return line.starts_with('#') ||
         std::any_of(kBanners.begin(), kBanners.end(),
                     [&](std::string_view banner) { return line.starts_with(banner); });
}

}  // namespace dwell
