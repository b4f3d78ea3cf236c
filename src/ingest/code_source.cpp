#include "ingest/code_source.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "binary/mapped_file.h"
#include "os/procfs.h"

namespace dwell {
namespace {

// File times come from a coarse clock, and some file systems keep whole seconds.
constexpr Nanos kFileTimeSlack = kSecond;

Nanos nanos_of(const timespec& time) {
  return std::clamp<Nanos>(time.tv_sec, 0, INT64_MAX / kSecond - 1) * kSecond + time.tv_nsec;
}

// Opens the process's /tmp, which may be a link, without leaving the process's root.
Fd open_tmp_of(Pid pid) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  const std::shared_ptr<const Fd> root = foreign_root_of(pid);
  if (!root) return Fd(open("/tmp", kFlags));
  open_how how{.flags = kFlags, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  Fd folder(static_cast<int>(syscall(SYS_openat2, root->get(), "tmp", &how, sizeof how)));
  return folder ? std::move(folder) : Fd(openat(root->get(), "tmp", kFlags | O_NOFOLLOW));
}

std::optional<std::uint32_t> last_number_of(std::string_view status, std::string_view field) {
  return parse_integer<std::uint32_t>(split(status_field(status, field).value_or(""), '\t').back());
}

}  // namespace

HeldFile::HeldFile(Fd file) : file_(std::move(file)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) return;
  size_ = status.st_size;
  written_ = nanos_of(status.st_mtim);
  changed_ = nanos_of(status.st_ctim);
}

bool HeldFile::intact() const {
  struct stat status {};
  return file_ && fstat(file_.get(), &status) == 0 && status.st_size == size_ &&
         nanos_of(status.st_mtim) == written_;
}

bool HeldFile::newer_than(Nanos realtime) const {
  // Either time alone misleads: unlinking changes one, and the other can be set. A time in the
  // future comes from a file server's clock.
  return written_ > realtime && changed_ > realtime && changed_ <= realtime_now();
}

std::unique_ptr<ElfFile> HeldFile::read_elf(const std::string& name) const {
  if (!file_) {
    warn(name + " was gone or unreadable, so its frames lack names");
    return nullptr;
  }
  if (!intact()) {
    warn(name + " was overwritten after it ran, so its frames lack names");
    return nullptr;
  }
  try {
    return ElfFile::open(file_.duplicate(), name);
  } catch (const Error& error) {
    warn(fmt::format("{}, so its frames lack names", error.what()), error.remedy());
    return nullptr;
  }
}

JitMapFinder::JitMapFinder(Pid pid, Nanos born) : folder_(open_tmp_of(pid)), born_(born) {
  const std::string status = read_file(proc_path(pid, "status")).value_or("");
  // The last of these are the pid in the innermost namespace, and the uid that owns new files.
  name_ = fmt::format("perf-{}.map", last_number_of(status, "NSpid").value_or(raw(pid)));
  owner_ = last_number_of(status, "Uid").value_or(geteuid());
}

JitMapFinder::JitMapFinder(Fd folder, Pid pid)
    : folder_(std::move(folder)), name_(fmt::format("perf-{}.map", raw(pid))), owner_(geteuid()) {}

Fd JitMapFinder::open() const {
  const Fd handle(openat(folder_.get(), name_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!handle || fstat(handle.get(), &status) != 0) return {};
  // Anyone can put something there, to make dwell copy another file's lines into the recording.
  const bool plain = S_ISREG(status.st_mode) && status.st_nlink == 1;
  if (!plain || (status.st_uid != owner_ && status.st_uid != 0)) {
    warn(fmt::format(
        "ignored {}: it {}", path(),
        plain ? "belongs to neither the process's user nor root" : "is a link or no regular file"));
    return {};
  }
  if (nanos_of(status.st_mtim) + kFileTimeSlack < born_) return {};
  return open_for_reading(fmt::format("/proc/self/fd/{}", handle.get()));
}

}  // namespace dwell
