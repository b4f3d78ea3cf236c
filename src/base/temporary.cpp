#include "base/temporary.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace dwell {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

Fd temporary_file() {
  const std::string folder = temporary_folder();
  if (Fd file{open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)}) return file;
  // NFS and some others have no O_TMPFILE.
  std::string name = folder + "/.dwell-XXXXXX";
  Fd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) throw temporary_failure(errno);
  unlink(name.c_str());
  return file;
}

Error temporary_failure(int error) {
  return Error("cannot write a temporary file in " + temporary_folder() + ": " + errno_text(error),
               "set TMPDIR to a folder that you may write to, on a disk with room");
}

std::string path_of_descriptor(const Fd& fd) { return "/proc/self/fd/" + std::to_string(fd.get()); }

}  // namespace dwell
