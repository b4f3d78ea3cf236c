// Styled lines of text that fit a terminal.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include "model/state.h"
#include "render/terminal.h"

namespace dwell {

// Only the terminal's own palette, which suits its background.
namespace style {
inline constexpr std::string_view kStrong = "1";
inline constexpr std::string_view kFaint = "2";
inline constexpr std::string_view kHeading = "1;4";
inline constexpr std::string_view kWarning = "33";
std::string_view of(State state);
}  // namespace style

// Any text may be given: it is made printable here.
class Page {
 public:
  struct Span {
    std::string text;
    std::string_view style;
  };

  explicit Page(const Terminal& terminal) : terminal_(terminal) {}
  Page blank_copy() const { return Page(terminal_); }

  // Cut at the terminal's edge.
  void line(std::initializer_list<Span> spans = {});
  // Broken between words; for a pipe it stays on one line, for grep.
  void paragraph(std::size_t indent, std::string_view text, std::string_view style = {});
  // Neither cut nor broken, or it could not be pasted. A comment that does not fit beside it comes
  // on the line before.
  void command(std::size_t indent, std::string_view text, std::string_view comment = {});
  // "try: " and each line of it. Those that are commands stay whole.
  void remedy(std::size_t indent, std::string_view text);
  void append(const Page& other);

  // The columns to aim for after `indent`, also where there is no terminal.
  std::size_t room(std::size_t indent) const;
  // Whether line() would leave it uncut.
  bool fits(std::size_t indent, std::string_view text) const;
  std::size_t lines() const { return lines_; }
  const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::string text_;
  std::size_t lines_ = 0;
};

}  // namespace dwell
