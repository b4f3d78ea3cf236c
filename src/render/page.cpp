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
    const std::string next(word);
    if (!words.empty() && !fits(margin, std::string(words).append(" ").append(word))) {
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

bool Page::fits(std::size_t indent, std::string_view text) const {
  return terminal_.width == 0 || display_width(printable(text)) <= room(indent);
}

std::string abbreviate(std::string_view name, std::size_t room) {
  constexpr std::size_t kShortBrackets = 6;
  std::string text = printable(name);
  if (display_width(text) <= room) return text;
  // A bracket at the very start is Rust's <Type as Trait>, which is the name itself.
  for (std::size_t open = 0; (open = text.find_first_of("<(", open + 1)) != std::string::npos;) {
    std::size_t close = open;
    for (int depth = 1; depth > 0; depth += text[close] == '<' || text[close] == '(' ? 1 : -1) {
      close = text.find_first_of("<(>)", close + 1);
      if (close == std::string::npos) return text;
    }
    if (close - open > kShortBrackets) text.replace(open + 1, close - open - 1, "…");
  }
  return text;
}

std::string join_within(const std::vector<std::string_view>& names, std::string_view separator,
                        std::size_t room, Last last) {
  std::size_t whole = 0;
  for (const std::string_view name : names) whole += display_width(separator) + name.size();
  const bool crowded = whole > room + display_width(separator);
  const auto spelling = [&](std::size_t i) {
    return std::string(i > 0 ? separator : "") + abbreviate(names[i], crowded ? 0 : room);
  };
  const std::string gap = std::string(separator) + "…";
  const std::size_t end = names.size() - (last == Last::always && names.size() > 1 ? 1 : 0);
  const std::string tail = end < names.size() ? spelling(end) : "";
  std::string text = spelling(0);
  for (std::size_t i = 1; i < end; ++i) {
    const std::string next = spelling(i);
    const std::size_t after = display_width(tail) + (i + 1 < end ? display_width(gap) : 0);
    if (display_width(text) + display_width(next) + after > room) return text.append(gap) + tail;
    text += next;
  }
  return text + tail;
}

}  // namespace dwell
