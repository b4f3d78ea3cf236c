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

void Page::command(std::size_t indent, std::string_view text, std::string_view comment) {
  const std::string note = comment.empty() ? "" : "# " + printable(comment);
  const bool beside = !note.empty() && fits(indent, std::string(text) + " " + note);
  if (!note.empty() && !beside) line({{std::string(indent, ' ')}, {note, style::kFaint}});
  text_ += std::string(indent, ' ') + printable(text) +
           (beside ? " " + terminal_.paint(style::kFaint, note) : "") + '\n';
  ++lines_;
}

void Page::remedy(std::size_t indent, std::string_view text) {
  for (const std::string_view step : split(text, '\n')) {
    if (step.empty()) continue;
    const std::string words = "try: " + std::string(step);
    const bool pasted = step.starts_with("sudo ") || step.starts_with("perf ");
    pasted ? command(indent, words) : paragraph(indent, words);
  }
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

}  // namespace dwell
