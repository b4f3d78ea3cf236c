#include "cli/import_options.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"

namespace dwell {

std::vector<Option> import_options() {
  return {{"--sysroot", "DIR", "Look below here for the binaries that perf.data names.", {}, true},
          {"--debug-dir", "DIR", "Look here first for their debug files.", {}, true}};
}

ImportOptions import_options_of(const Arguments& arguments) {
  return {.sysroots = folders_of(arguments, "--sysroot"),
          .debug = {.directories = folders_of(arguments, "--debug-dir")}};
}

std::vector<std::string> folders_of(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> folders = arguments.all(option);
  for (const std::string& path : folders) {
    struct stat status {};
    const int error = stat(path.c_str(), &status) != 0 ? errno
                      : S_ISDIR(status.st_mode)        ? 0
                                                       : ENOTDIR;
    if (error == 0) continue;
    throw Error(fmt::format("cannot search {}: {}", path, errno_text(error)),
                fmt::format("give {} the folder that holds the debug files or unstripped binaries",
                            option));
  }
  return folders;
}

}  // namespace dwell
