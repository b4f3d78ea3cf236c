#include "store/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/links.h"
#include "base/temporary.h"
#include "base/text.h"
#include "store/file_checks.h"

namespace dwell {
namespace {

constexpr const char* kDraft = "draft";
// DuckDB still knows the published file by the other name.
constexpr const char* kReplacement = "replacement";
constexpr const char* kOtherName = "choose another file with -o";

std::string path_within(const Fd& folder, const std::string& name) {
  return path_of_descriptor(folder) + "/" + name;
}

std::optional<struct stat> status_of(const Fd& folder, const std::string& name) {
  struct stat status {};
  if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

bool rename_within(const Fd& folder, const std::string& from, const std::string& to) {
  return renameat(folder.get(), from.c_str(), folder.get(), to.c_str()) == 0;
}

std::optional<unsigned> id_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_integer<unsigned>(text) : std::nullopt;
}

// The owner of the folder above can swap a new folder for one with links in it. Some file systems
// give ours another owner too, but then they give the same one to a file that we make.
bool is_ours(const Fd& folder) {
  constexpr const char* kProbe = "probe";
  struct stat status {};
  if (fstat(folder.get(), &status) != 0) return false;
  if (status.st_uid == geteuid()) return true;
  const Fd probe(openat(folder.get(), kProbe, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!probe) return false;
  unlinkat(folder.get(), kProbe, 0);
  struct stat made {};
  return fstat(probe.get(), &made) == 0 && made.st_uid == status.st_uid;
}

// A file system without owners or modes refuses these, which is no reason to lose a recording.
void make_private(const Fd& folder, const char* name) {
  fchmodat(folder.get(), name, S_IRUSR | S_IWUSR, 0);
  const auto user = id_in_environment("SUDO_UID");
  if (geteuid() != 0 || !user) return;
  const gid_t group = id_in_environment("SUDO_GID").value_or(static_cast<gid_t>(-1));
  [[maybe_unused]] const int result = fchownat(folder.get(), name, *user, group, 0);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("the name of the output file is empty", kOtherName);
  const std::size_t name_start = path_.rfind('/') + 1;
  name_ = name_start < path_.size() ? path_.substr(name_start) : ".";
  const std::string folder = name_start != 0 ? path_.substr(0, name_start) : ".";
  folder_ = resolve_trusted(folder);
  if (!folder_ && errno == ENOENT) fail("its folder does not exist", "mkdir -p " + folder);
  if (!folder_) fail(errno);
  check_destination();
  make_workshop();
}

void OutputFile::make_workshop() {
  std::string workshop = path_within(folder_, ".dwell-XXXXXX");
  if (mkdtemp(workshop.data()) == nullptr) fail(errno);
  workshop_name_ = workshop.substr(workshop.rfind('/') + 1);
  workshop_ = Fd(open(workshop.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!workshop_) fail(errno);
  if (is_ours(workshop_)) return;
  workshop_ = {};
  fail("another user has replaced the folder of its draft", kOtherName);
}

OutputFile::~OutputFile() {
  if (workshop_) remove_workshop();
}

std::string OutputFile::draft_path() const {
  return hidden_ ? path_of_descriptor(hidden_) : path_within(workshop_, kDraft);
}

// DuckDB creates a file only under a name, and only one that never had a name can be given one.
void OutputFile::hide_draft() {
  Fd copy(openat(folder_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  const std::optional<std::string> bytes = read_file(draft_path());
  if (!copy || !bytes || !write_all(copy.get(), *bytes)) return;
  hidden_ = std::move(copy);
  remove_workshop();
}

Fd OutputFile::detach_draft() {
  hidden_ = open_for_reading(draft_path());
  if (!hidden_) fail(errno);
  remove_workshop();
  return hidden_.duplicate();
}

void OutputFile::reveal_draft() {
  make_workshop();
  if (linkat(AT_FDCWD, draft_path().c_str(), workshop_.get(), kDraft, AT_SYMLINK_FOLLOW) != 0) {
    fail(errno);
  }
  hidden_ = {};
}

bool OutputFile::check_destination() const {
  const auto status = status_of(folder_, name_);
  if (!status && errno != ENOENT) fail(errno);
  if (!status) return false;
  if (S_ISDIR(status->st_mode)) {
    fail("it is a folder", "-o " + path_ + (path_.ends_with('/') ? "" : "/") + "recording.dwell");
  }
  if (S_ISLNK(status->st_mode)) fail("it is a symbolic link", "give the file's own path to -o");
  if (!S_ISREG(status->st_mode)) {
    fail("a recording must be a regular file, not a device, pipe or socket", kOtherName);
  }
  if (faccessat(folder_.get(), name_.c_str(), W_OK, AT_EACCESS) != 0) {
    fail(errno_text(errno), std::string("remove it, or ") + kOtherName);
  }
  if (const auto writer = writer_of(open_regular_file(path_within(folder_, name_)).get())) {
    fail(*writer + " is still recording to it", std::string("stop that one, or ") + kOtherName);
  }
  if (status->st_size == 0) return false;

  // Only an older recording may be given up for the one that is kept.
  const auto old = status_of(folder_, name_ + ".old");
  if (!old && errno != ENOENT) fail(errno);
  if (old && !(S_ISREG(old->st_mode) && old->st_size == 0)) {
    const Fd file = open_regular_file(path_within(folder_, name_ + ".old"));
    const bool unreadable = !file && errno == EACCES;
    if (!S_ISREG(old->st_mode) || !(unreadable || has_duckdb_magic(file.get()))) {
      fail("it would replace " + path_ + ".old, which is not a recording",
           std::string("move that away, or ") + kOtherName);
    }
  }
  return true;
}

void OutputFile::publish() {
  if (hidden_) reveal_draft();
  if (!workshop_) return;
  make_private(workshop_, kDraft);
  const bool keep = check_destination();
  const std::string old = name_ + ".old";
  if (keep && !rename_within(folder_, name_, old)) fail(errno);
  if (renameat(workshop_.get(), kDraft, folder_.get(), name_.c_str()) != 0) {
    const int error = errno;
    if (keep) rename_within(folder_, old, name_);
    fail(error);
  }
  // dwell writes no log, but DuckDB's own tools do, and would replay it into the wrong file.
  if (keep) unlinkat(folder_.get(), (old + ".wal").c_str(), 0);
  rename_within(folder_, name_ + ".wal", keep ? old + ".wal" : name_ + ".wal.old");
  remove_workshop();
}

void OutputFile::replace(const Fd& published,
                         const std::function<void(const std::string&)>& write) {
  make_workshop();
  write(path_within(workshop_, kReplacement));
  struct stat ours {};
  const auto named = status_of(folder_, name_);
  if (fstat(published.get(), &ours) == 0 && named && named->st_dev == ours.st_dev &&
      named->st_ino == ours.st_ino && ours.st_nlink == 1) {
    // The user may have changed them while it was being written.
    [[maybe_unused]] const int given =
        fchownat(workshop_.get(), kReplacement, ours.st_uid, ours.st_gid, 0);
    fchmodat(workshop_.get(), kReplacement, ours.st_mode & ACCESSPERMS, 0);
    if (renameat(workshop_.get(), kReplacement, folder_.get(), name_.c_str()) != 0) fail(errno);
  }
  remove_workshop();
}

void OutputFile::remove_workshop() {
  for (const char* name : {kDraft, kReplacement}) unlinkat(workshop_.get(), name, 0);
  unlinkat(folder_.get(), workshop_name_.c_str(), AT_REMOVEDIR);
  workshop_ = {};
}

void OutputFile::fail(const std::string& cause, const std::string& remedy) const {
  throw Error("cannot write " + path_ + ": " + cause, remedy);
}

void OutputFile::fail(int error) const {
  fail(errno_text(error), "choose a file in a folder that you may write to, with -o");
}

}  // namespace dwell
