#include "base/messages.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <mutex>
#include <set>
#include <string>

#include "base/text.h"

namespace dwell {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex mutex;
bool progress_shown = false;
bool once_per_cause = false;

// Call it with the mutex held.
bool is_new_warning(const std::string& key) {
  constexpr std::size_t kMost = 1024;
  static std::set<std::string> given;
  static std::deque<std::set<std::string>::iterator> oldest_first;
  const auto [entry, is_new] = given.insert(key);
  if (is_new) oldest_first.push_back(entry);
  if (oldest_first.size() > kMost) {
    given.erase(oldest_first.front());
    oldest_first.pop_front();
  }
  return is_new;
}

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

void warn(std::string_view message, std::string_view remedy, const char* file, int line) {
  {
    const std::lock_guard lock(mutex);
    const std::string cause = file + (":" + std::to_string(line) + ":") + std::string(remedy);
    if (!is_new_warning(once_per_cause ? cause : std::string(message))) return;
  }
  say("warning: " + std::string(message), remedy);
}

void warn_once_per_cause() {
  const std::lock_guard lock(mutex);
  once_per_cause = true;
}

void show_progress(std::string_view text) {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
  // A line that wrapped could not be erased.
  const std::size_t width = size.ws_col > 1 ? size.ws_col - 1 : 79;
  put(printable(text).substr(0, width), !text.empty());
}

}  // namespace dwell
