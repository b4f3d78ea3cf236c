// What a terminal can show, and how much room text takes on it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dwell {

struct Terminal {
  std::size_t width = 0;  // In columns. 0 for a pipe or a file, where nothing needs cutting.
  bool colour = false;

  // `style` holds the parameters of an SGR sequence: "1" is bold.
  std::string paint(std::string_view style, std::string_view text) const;
};

// Obeys COLUMNS, NO_COLOR and TERM=dumb.
Terminal terminal_of(int fd);

// The functions below take text that is already printable().

// East Asian characters take two columns, and combining marks none.
std::size_t display_width(std::string_view text);

// At most `width` columns. Text that is cut ends in an ellipsis.
std::string shorten(std::string_view text, std::size_t width);

}  // namespace dwell
