#include "cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/links.h"
#include "base/temporary.h"
#include "cli/standard_output.h"
#include "store/file_checks.h"

namespace dwell {
namespace {

// `dwell flame -o recording.dwell` is an easy slip, and a recording cannot be made again.
bool is_database(const std::string& path) {
  const Fd fd = open_regular_file(path);
  return fd && has_duckdb_magic(fd.get());
}

}  // namespace

ResultFile::ResultFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-" || path_ == "/dev/stdout") return;
  const Fd older = resolve_trusted(path_);
  const std::string older_path = path_of_descriptor(older);
  if (older && is_database(older_path)) {
    throw Error("will not write over " + path_ + ": it is a recording", "another name after -o");
  }
  struct stat status {};
  const bool exists = older && fstat(older.get(), &status) == 0;
  if (exists && (!S_ISREG(status.st_mode) || path_.starts_with("/dev/fd/"))) {
    fd_ = Fd(open(older_path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else if (!exists || access(older_path.c_str(), W_OK) == 0) {
    const std::size_t name_start = path_.rfind('/') + 1;
    folder_ = resolve_trusted(name_start != 0 ? path_.substr(0, name_start) : ".");
    if (!folder_) fail();
    destination_ = path_of_descriptor(folder_) + "/" + path_.substr(name_start);
    const mode_t mode = exists ? status.st_mode & 0777 : 0666;
    // Without a name, the draft is gone however dwell ends. Not every file system can do that.
    fd_ = Fd(openat(folder_.get(), ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
    if (fd_) return;
    temporary_ = draft_name();
    fd_ = Fd(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  if (!fd_) fail();
}

ResultFile::~ResultFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void ResultFile::write(std::string_view bytes) {
  if (is_stdout()) return write_stdout(bytes);
  if (!write_all(fd_.get(), bytes)) fail();
}

std::string ResultFile::draft_name() const {
  return destination_ + ".partial-" + std::to_string(getpid());
}

void ResultFile::finish() {
  if (destination_.empty()) return;
  if (temporary_.empty()) {
    if (linkat(AT_FDCWD, path_of_descriptor(fd_).c_str(), AT_FDCWD, draft_name().c_str(),
               AT_SYMLINK_FOLLOW) != 0) {
      fail();
    }
    temporary_ = draft_name();
  }
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
  destination_.clear();
}

void ResultFile::fail() const {
  throw Error("cannot write " + path_ + ": " + errno_text(errno), "another place after -o");
}

}  // namespace dwell
