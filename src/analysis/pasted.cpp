#include "analysis/pasted.h"

#include <fmt/core.h>

#include "base/shell.h"

namespace dwell {

std::string file_word(const std::string& path) {
  return shell_word(path.starts_with('-') && path != "-" ? "./" + path : path);
}

std::string command_on(std::string_view command, const std::string& path) {
  return fmt::format("dwell {}{}", command, path == "recording.dwell" ? "" : " " + file_word(path));
}

std::string offset_word(Nanos ts) {
  std::string text = fmt::format("{}.{:09}", ts / kSecond, ts % kSecond);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
}

}  // namespace dwell
