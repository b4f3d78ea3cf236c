#include "render/page.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace dwell {

std::string_view style::of(State state) {
  constexpr std::array<std::string_view, kStates.size()> kStyles{"31", "33", "35", "36",
                                                                 "94", "32", "95", "2"};
  return kStyles.at(static_cast<std::size_t>(state));
}

void Page::line(std::initializer_list<Span> spans) {
  std::size_t room = terminal_.width > 0 ? terminal_.width : std::string::npos;
  for (const Span& span : spans) {
    const std::string shown = shorten(printable(span.text), room);
    room -= display_width(shown);
    text_ += terminal_.paint(span.style, shown);
  }
  text_.erase(text_.find_last_not_of(' ') + 1);
  text_ += '\n';
  ++lines_;
}

void Page::paragraph(std::size_t indent, std::string_view text, std::string_view style) {
  constexpr std::size_t kHanging = 2;
  std::size_t margin = indent;
  std::string words;
  for (std::string_view word; !(word = take_word(text)).empty();) {
    const std::string next = printable(word);
    // Text for a pipe stays on one line, for grep.
    const bool fits =
        terminal_.width == 0 || display_width(words) + 1 + display_width(next) <= room(margin);
    if (!words.empty() && !fits) {
      line({{std::string(margin, ' ')}, {words, style}});
      margin = indent + kHanging;
      words.clear();
    }
    words += words.empty() ? next : " " + next;
  }
  line({{std::string(margin, ' ')}, {words, style}});
}

void Page::append(const Page& other) {
  text_ += other.text_;
  lines_ += other.lines_;
}

std::size_t Page::room(std::size_t indent) const {
  constexpr std::size_t kPipeWidth = 120;
  const std::size_t width = terminal_.width > 0 ? terminal_.width : kPipeWidth;
  return width - std::min(width, indent);
}

std::string join_within(const std::vector<std::string_view>& names, std::string_view separator,
                        std::size_t room) {
  const auto width_of = [&](std::string_view name) {
    return display_width(separator) + display_width(printable(name));
  };
  std::string text(names.front());
  if (names.size() == 1) return text;
  std::size_t used = display_width(printable(text)) + width_of(names.back());
  for (std::size_t i = 1; i + 1 < names.size(); ++i) {
    used += width_of(names[i]);
    const bool fits = used + (i + 2 < names.size() ? width_of("…") : 0) <= room;
    text.append(separator).append(fits ? names[i] : "…");
    if (!fits) break;
  }
  return text.append(separator).append(names.back());
}

}  // namespace dwell
