#include "render/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/text.h"

namespace dwell {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Character {
  std::size_t bytes = 1;
  std::size_t columns = 1;
};

Character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return {};
  // Our text is UTF-8 whatever the user's locale says.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::mbstate_t state{};
  wchar_t code = 0;
  const std::size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int columns = wcwidth(code);
  uselocale(previous);
  if (bytes > text.size()) return {};
  return {bytes, columns < 0 ? 1 : static_cast<std::size_t>(columns)};
}

}  // namespace

std::string Terminal::paint(std::string_view style, std::string_view text) const {
  if (!colour || style.empty() || text.empty()) return std::string(text);
  return "\x1b[" + std::string(style) + "m" + std::string(text) + "\x1b[0m";
}

Terminal terminal_of(int fd) {
  Terminal terminal;
  if (isatty(fd) != 0) {
    winsize size{};
    terminal.width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    terminal.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  }
  terminal.width = parse_integer<std::size_t>(environment("COLUMNS")).value_or(terminal.width);
  return terminal;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += character.columns;
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  if (width == 0) return {};
  std::size_t end = 0;
  for (std::size_t room = width - 1;;) {
    const Character character = first_character(text.substr(end));
    if (character.columns > room) return std::string(text.substr(0, end)) + "…";
    room -= character.columns;
    end += character.bytes;
  }
}

}  // namespace dwell
