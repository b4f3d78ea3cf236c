#include "cli/pager.h"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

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

bool run_pager(std::string_view text) {
  constexpr int kNotFound = 127;
  const char* command = std::getenv("PAGER");
  if (command != nullptr && *command == '\0') return false;
  // Colours pass, the text stays on the screen afterwards, and it is UTF-8 in any locale.
  setenv("LESS", "FRX", 0);
  setenv("LESSCHARSET", "utf-8", 0);
  std::FILE* pager = popen(command != nullptr ? command : "less 2>/dev/null", "w");
  if (pager == nullptr) return false;
  // The reader may quit early, and Ctrl-C is the pager's to handle.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGINT, SIG_IGN);
  write_all(fileno(pager), text);
  const int status = pclose(pager);
  return !WIFEXITED(status) || WEXITSTATUS(status) != kNotFound;
}

}  // namespace

void page_to_stdout(std::string_view text) {
  if (!scrolls_away(text) || !run_pager(text)) write_stdout(text);
}

}  // namespace dwell
