#include "read/totals/chatter.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace dwell {
namespace {

constexpr std::array<std::string_view, 9> kBanners{
    "Tracing ",  "Sampling at ",   "Attaching ",      "Attached ",      "Detaching...",
    "Warning: ", "Script started", "Script done on ", "[sudo] password"};

// "$ ", "me@host:~/src$ ", "[me@host src]# ", "bash-5.2$ ", "host% ", "PS C:\src> ".
bool starts_with_prompt(std::string_view line) {
  if (line.starts_with("PS ")) return line.find('>') != std::string_view::npos;
  for (std::size_t at = 0; (at = line.find_first_of("$#%;", at)) != std::string_view::npos; ++at) {
    if (line[at] == ';') break;
    if (at + 1 < line.size() && line[at + 1] != ' ') continue;
    if (at == 0) return true;
    // "Main$ 12" is a frame of Scala's, with its weight.
    const std::string_view command = trim(line.substr(at + 1));
    if (!command.empty() && command.find_first_not_of("0123456789., ") == std::string_view::npos)
      return false;
    const std::string_view prompt = line.substr(0, at);
    if (prompt.find_first_of("@~") != std::string_view::npos) return true;
    return prompt.find(' ') == std::string_view::npos &&
           command.find(';') == std::string_view::npos;
  }
  return false;
}

bool ends_in_weight(std::string_view line) {
  const std::size_t space = line.find_last_not_of("0123456789");
  return space != std::string_view::npos && space + 1 < line.size() && line[space] == ' ';
}

// People type a space after a semicolon, and tools put none between frames.
bool is_weighted_stack(std::string_view line) {
  if (!ends_in_weight(line)) return false;
  const auto is_joint = [](char first, char second) { return first == ';' && second != ' '; };
  return std::adjacent_find(line.begin(), line.end(), is_joint) != line.end();
}

}  // namespace

std::optional<Loss> loss_in(std::string_view line) {
  if (!line.starts_with("WARNING: ") && !line.starts_with("Lost ")) return std::nullopt;
  take_word(line);
  const std::optional<std::uint64_t> count = parse_integer<std::uint64_t>(take_word(line));
  line = trim(line);
  if (count && line.starts_with("stack traces")) {
    return Loss{"stacks that bcc could not keep", *count, "raise --stack-storage-size"};
  }
  if (count && line == "events") {
    return Loss{"events that bpftrace lost", *count, "raise BPFTRACE_PERF_RB_PAGES"};
  }
  return std::nullopt;
}

bool is_chatter(std::string_view line) {
  line = trim(line);
  if (line.starts_with("^C")) line.remove_prefix(2);
  if (line.empty() || line == "[...]" || loss_in(line)) return true;
  if (starts_with_prompt(line)) return !is_weighted_stack(line);
  // A thread may be called "#1" or "Tracing agent", and then its frames follow.
  if (line.find(';') != std::string_view::npos) return false;
  // Without frames, it has its weight.
  if (ends_in_weight(line) &&
      (line.starts_with("Tracing ") || line.find_first_of("0123456789") == 1)) {
    return false;
  }
  return line.starts_with('#') ||
         std::any_of(kBanners.begin(), kBanners.end(),
                     [&](std::string_view banner) { return line.starts_with(banner); });
}

}  // namespace dwell
