#include "base/links.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "base/error.h"
#include "base/text.h"

namespace dwell {
namespace {

constexpr int kMostLinks = 40;  // As in the kernel.
constexpr int kFlags = O_PATH | O_CLOEXEC;

// In a user namespace, the system's own links belong to a user that is not mapped.
bool is_trusted(uid_t owner) {
  struct stat root {};
  return owner == 0 || (stat("/", &root) == 0 && owner == root.st_uid);
}

// Nobody can plant a link there, and only the kernel can follow one that stands for a descriptor.
bool is_in_procfs(const Fd& link) {
  struct statfs system {};
  return fstatfs(link.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Each step starts from the descriptor of the last, so nothing can be swapped after its check.
class PathWalk {
 public:
  explicit PathWalk(const std::string& whole) : whole_(whole) {}

  Fd from(int folder, std::string_view path) {
    Fd here(openat(folder, path.starts_with('/') ? "/" : ".", kFlags));
    for (const std::string_view name : split(path, '/')) {
      if (here) here = step(here, name.empty() ? "." : std::string(name));
    }
    return here;
  }

 private:
  Fd step(const Fd& folder, const std::string& name) {
    Fd next(openat(folder.get(), name.c_str(), kFlags | O_NOFOLLOW));
    struct stat status {};
    if (!next || fstat(next.get(), &status) != 0) return {};
    if (!S_ISLNK(status.st_mode)) return next;
    if (is_in_procfs(next)) return Fd(openat(folder.get(), name.c_str(), kFlags));
    if (!is_trusted(status.st_uid)) {
      throw Error(fmt::format("will not use {} as root: '{}' is a symbolic link of user {}", whole_,
                              name, status.st_uid),
                  "if you trust where it leads, give that path");
    }
    if (++links_ > kMostLinks) {
      errno = ELOOP;
      return {};
    }
    std::string target(PATH_MAX, '\0');
    const ssize_t size = readlinkat(next.get(), "", target.data(), target.size());
    return size > 0 ? from(folder.get(), target.substr(0, size)) : Fd();
  }

  const std::string& whole_;
  int links_ = 0;
};

}  // namespace

Fd resolve_trusted(const std::string& path) {
  if (geteuid() != 0 || path.empty()) return Fd(open(path.c_str(), kFlags));
  return PathWalk(path).from(AT_FDCWD, path);
}

}  // namespace dwell
