#include "cli/sql_history.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/links.h"
#include "base/messages.h"
#include "cli/user_files.h"

namespace dwell {
namespace {

// Makes what is missing of the folders and the file. Neither call follows a link in its last name.
void make_way(const std::string& path) {
  for (std::size_t start = path.find('/') + 1, end = 0; end != std::string::npos; start = end + 1) {
    end = path.find('/', start);
    const Fd folder = resolve_trusted(path.substr(0, start));
    const std::string name = path.substr(start, end - start);
    if (end == std::string::npos) {
      mknodat(folder.get(), name.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
    } else {
      mkdirat(folder.get(), name.c_str(), S_IRWXU);
    }
  }
}

}  // namespace

Fd sql_history_file(bool create) {
  const std::string path = xdg_file("XDG_STATE_HOME", ".local/state", "sql_history");
  try {
    if (create) make_way(path);
    Fd file = resolve_trusted(path);
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    if (geteuid() != 0 || status.st_nlink == 1) return file;
    warn("will not use " + path + " as root: it has a second name, so no history is kept");
  } catch (const Error& error) {
    warn(std::string(error.what()) + ", so no history is kept");
  }
  return {};
}

}  // namespace dwell
