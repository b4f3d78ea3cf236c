#include "read/lines.h"

#include <fmt/core.h>

#include <algorithm>

namespace dwell {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// A terminal adds a CR of its own to CRLF.
constexpr std::string_view kLongestEnding = "\r\r\n";

// In blocks, so that a file without one of the two is not searched to its end for each line.
std::size_t find_cr_or_lf(std::string_view text, std::size_t from) {
  constexpr std::size_t kBlock = 256;
  for (; from < text.size(); from += kBlock) {
    const std::string_view block = text.substr(from, kBlock);
    const std::size_t at = std::min(block.find('\n'), block.find('\r'));
    if (at != std::string_view::npos) return from + at;
  }
  return std::string_view::npos;
}

std::size_t ending_size(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with(kLongestEnding) ? 3 : 1;
}

// Of the terminal's control sequence that starts `text` (ECMA-48). 0 if that is none.
std::size_t control_sequence_size(std::string_view text) {
  if (text.starts_with("\x1b[")) {
    const std::size_t last = text.find_first_not_of("0123456789;:?", 2);
    return last != std::string_view::npos && text[last] >= '@' && text[last] <= '~' ? last + 1 : 0;
  }
  // A prompt sets the window's title.
  if (text.starts_with("\x1b]")) {
    const std::size_t last = text.find_first_of("\a\x1b", 2);
    if (last != std::string_view::npos && text[last] == '\a') return last + 1;
    return last != std::string_view::npos && text.substr(last).starts_with("\x1b\\") ? last + 2 : 0;
  }
  return text.starts_with("\x1b(B") ? 3 : 0;  // Part of `tput sgr0`.
}

std::string_view without_colours(std::string_view line, std::string& copy) {
  std::size_t at = line.find(kEscape);
  if (at == std::string_view::npos) return line;
  for (copy.clear(); at != std::string_view::npos; at = line.find(kEscape)) {
    const std::size_t size = control_sequence_size(line.substr(at));
    const std::size_t kept = size == 0 ? at + 1 : at;
    copy += line.substr(0, kept);
    line.remove_prefix(kept + size);
  }
  return copy += line;
}

// Files that were joined with `cat` have a mark in the middle too.
std::string_view without_mark(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

}  // namespace

std::vector<std::string> whole_lines(std::string_view text, bool ends_here) {
  std::vector<std::string> lines;
  for (std::string copy; !text.empty();) {
    const std::size_t end = find_cr_or_lf(text, 0);
    if (end == std::string_view::npos && !ends_here) break;
    lines.emplace_back(without_colours(without_mark(text.substr(0, end)), copy));
    text.remove_prefix(end == std::string_view::npos ? text.size()
                                                     : end + ending_size(text.substr(end)));
  }
  return lines;
}

Lines::Lines(Input& input, Import& import) : input_(input), import_(import) {}

std::optional<std::string_view> Lines::next() {
  import_.step([this] { return input_.progress(); });
  const std::size_t end = plain_ ? ahead_.find('\n') : std::string_view::npos;
  if (end > kLongestLine) return next_with_care();  // Or there is none.
  const std::string_view line(ahead_.data(), end);
  consume(end + 1);
  ++number_;
  return without_mark(line);
}

void Lines::consume(std::size_t size) {
  ahead_.remove_prefix(size);
  input_.skip(size);
}

bool Lines::read_more() {
  const std::size_t had = ahead_.size();
  ahead_ = input_.peek(had + 1);
  const std::string_view unchecked = ahead_.substr(plain_ ? had : 0);
  // A long line is checked once, and not again for each piece of it.
  plain_ = (plain_ || had < 4096) && unchecked.find('\r') == std::string_view::npos &&
           unchecked.find(kEscape) == std::string_view::npos;
  return ahead_.size() > had;
}

// Returns the size of the rest if that has no line ending, and std::string_view::npos once it is
// over the limit.
std::size_t Lines::find_end() {
  std::size_t end = 0;
  for (std::size_t from = 0; (end = find_cr_or_lf(ahead_, from)) == std::string_view::npos;) {
    from = ahead_.size();
    if (from > kLongestLine) return std::string_view::npos;
    if (!read_more()) return from;
  }
  while (ahead_[end] == '\r' && ahead_.size() < end + kLongestEnding.size() && read_more()) {
  }
  return end;
}

std::optional<std::string_view> Lines::next_with_care() {
  for (;;) {
    bool too_long = false;
    std::size_t end = 0;
    for (; (end = find_end()) == std::string_view::npos; too_long = true) consume(ahead_.size());
    if (ahead_.empty() && !too_long) return std::nullopt;
    const std::string_view line = ahead_.substr(0, end);
    const bool last = end == ahead_.size();
    consume(last ? end : end + ending_size(ahead_.substr(end)));
    // The Ctrl-Z with which Windows' `copy` ends a file, or a line that is surely not whole.
    if (last && !too_long && (line == "\x1a" || input_.damage())) return std::nullopt;
    ++number_;
    unterminated_ = last;
    if (!too_long && end <= kLongestLine) return without_colours(without_mark(line), copy_);
    reject(fmt::format("lines longer than {} MiB", kLongestLine >> 20));
  }
}

void Lines::reject(std::string_view what) {
  import_.problems().count(
      what, [this] { return fmt::format("line {}", number_); },
      unterminated_ ? "the file ends within that line: copy it again, whole"
                    : "look at that line: other output may have been mixed into the file");
}

}  // namespace dwell
