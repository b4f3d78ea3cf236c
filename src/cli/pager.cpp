#include "cli/pager.h"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/fd.h"
#include "cli/standard_output.h"

namespace dwell {
namespace {

bool scrolls_away(std::string_view text) {
  winsize size{};
  // Only a foreground job may read the keyboard.
  return tcgetpgrp(STDIN_FILENO) == getpgrp() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 &&
         size.ws_row > 0 && std::count(text.begin(), text.end(), '\n') >= size.ws_row;
}

std::string environment_or(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

bool run_pager(std::string_view text) {
  constexpr int kCannotRun = 126;
  constexpr int kNotFound = 127;
  const std::string command = environment_or("PAGER", "less 2>/dev/null");
  if (command.empty() || environment_or("TERM", "") == "dumb") return false;
  // Colours pass whatever the user's options are, and the text is UTF-8 in any locale. By default
  // it stays on the screen afterwards.
  setenv("LESS", ("-R " + environment_or("LESS", "-FX")).c_str(), 1);
  setenv("LESSCHARSET", "utf-8", 0);
  flush_stdout();
  std::FILE* pager = popen(command.c_str(), "w");
  if (pager == nullptr) return false;
  // The reader may quit early, and Ctrl-C is the pager's to handle.
  const auto on_closed_pipe = std::signal(SIGPIPE, SIG_IGN);
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  write_all(fileno(pager), text);
  const int status = pclose(pager);
  std::signal(SIGPIPE, on_closed_pipe);
  std::signal(SIGINT, on_interrupt);
  return !WIFEXITED(status) ||
         (WEXITSTATUS(status) != kNotFound && WEXITSTATUS(status) != kCannotRun);
}

}  // namespace

void page_to_stdout(std::string_view text) {
  if (!scrolls_away(text) || !run_pager(text)) write_stdout(text);
}

}  // namespace dwell
