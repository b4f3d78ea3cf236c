#include "cli/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <vector>

#include "base/text.h"

namespace dwell {
namespace {

bool is_set(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0';
}

// By convention $BROWSER is a list of commands, in which %s may stand for the URL.
std::vector<std::vector<std::string>> commands_for(const std::string& url) {
  std::vector<std::vector<std::string>> commands;
  const char* list = std::getenv("BROWSER");
  for (std::string_view entry : split(list != nullptr ? list : "", ':')) {
    const bool placed = entry.find("%s") != std::string_view::npos;
    std::vector<std::string> words;
    for (std::string word; !(word = take_word(entry)).empty();) {
      if (const std::size_t at = word.find("%s"); at != std::string::npos) word.replace(at, 2, url);
      words.push_back(word);
    }
    if (words.empty()) continue;
    if (!placed) words.push_back(url);
    commands.push_back(words);
  }
  // Without a display, xdg-open would start a text browser in this terminal.
  if (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) commands.push_back({"xdg-open", url});
  return commands;
}

// In a session of its own, so that Ctrl-C ends dwell and not the browser.
bool start_detached(std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0;
}

}  // namespace

bool open_in_browser(const std::string& url) {
  // A browser should not run as root.
  if (geteuid() == 0 && is_set("SUDO_USER")) return false;
  for (std::vector<std::string>& command : commands_for(url)) {
    if (start_detached(command)) return true;
  }
  return false;
}

}  // namespace dwell
