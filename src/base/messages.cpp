#include "base/messages.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

#include "base/text.h"

namespace dwell {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex mutex;
bool progress_shown = false;

void put(std::string text, bool is_progress) {
  const std::lock_guard lock(mutex);
  if (progress_shown) text.insert(0, kEraseLine);
  progress_shown = is_progress;
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void say(std::string_view message, std::string_view remedy) {
  std::string text = "dwell: " + printable(message) + "\n";
  for (const std::string_view line : split(remedy, '\n')) {
    if (!line.empty()) text += "  try: " + printable(line) + "\n";
  }
  put(text, false);
}

void warn(std::string_view message, std::string_view remedy) {
  static std::set<std::string> given;
  {
    const std::lock_guard lock(mutex);
    if (!given.emplace(message).second) return;
  }
  say("warning: " + std::string(message), remedy);
}

void show_progress(std::string_view text) {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
  // A line that wrapped could not be erased.
  const std::size_t width = size.ws_col > 1 ? size.ws_col - 1 : 79;
  put(printable(text).substr(0, width), !text.empty());
}

}  // namespace dwell
