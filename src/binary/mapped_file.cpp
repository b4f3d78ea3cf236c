#include "binary/mapped_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "binary/memory_image.h"

namespace dwell {
namespace {

constexpr std::string_view kDeletedMark = " (deleted)";

bool same_file(const MapsLine& left, const MapsLine& right) {
  return left.inode == right.inode && left.device == right.device;
}

// On overlayfs and btrfs, stat() and a mapping give one file different numbers. So map the file
// here, and compare what the kernel says of the two mappings.
bool maps_alike(const Fd& file, const struct stat& status, const MapsLine& mapping) {
  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (page == MAP_FAILED) return false;
  const std::vector<MapsLine> lines = parse_maps(read_file("/proc/self/maps").value_or(""));
  munmap(page, 1);
  const auto ours = std::find_if(lines.begin(), lines.end(), [&](const MapsLine& line) {
    return reinterpret_cast<std::uint64_t>(page) - raw(line.start) < line.size;
  });
  if (ours == lines.end()) return false;
  if (same_file(*ours, mapping)) return true;
  // From Linux 6.8, maps name the overlay while perf records may name the layer beneath it.
  struct statfs system {};
  return fstatfs(file.get(), &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
         (status.st_ino & kLayerInodeMask) == mapping.inode;
}

Fd open_if_mapped(const std::string& path, const MapsLine& mapping) {
  Fd file = open_regular_file(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return {};
  const bool same = status.st_ino == mapping.inode && status.st_dev == mapping.device;
  return same || maps_alike(file, status, mapping) ? std::move(file) : Fd();
}

Fd open_by_address(Pid task, const MapsLine& mapping) {
  const std::uint64_t start = raw(mapping.start);
  return open_if_mapped(
      proc_path(task, fmt::format("map_files/{:x}-{:x}", start, start + mapping.size)), mapping);
}

// Once the main thread has exited, only the other threads' folders lead anywhere.
Pid living_task_of(Pid pid) {
  const auto lives = [](Pid task) { return access(proc_path(task, "root").c_str(), F_OK) == 0; };
  if (lives(pid)) return pid;
  for (const Tid tid : threads_of(pid)) {
    if (lives(Pid{raw(tid)})) return Pid{raw(tid)};
  }
  return pid;
}

// What the process maps of the file now: it may have split or merged the mapping since.
std::vector<MapsLine> present_parts(Pid pid, const MapsLine& mapping) {
  std::vector<MapsLine> parts = maps_of(pid).value_or(std::vector<MapsLine>{});
  std::erase_if(parts, [&](const MapsLine& line) { return !same_file(line, mapping); });
  return parts;
}

}  // namespace

std::string_view without_deleted_mark(std::string_view path) {
  if (path.ends_with(kDeletedMark)) path.remove_suffix(kDeletedMark.size());
  return path;
}

Fd open_mapped_file(Pid pid, const MapsLine& mapping) {
  if (mapping.inode == 0) return {};
  if (Fd file = open_by_address(pid, mapping)) return file;
  const Pid task = living_task_of(pid);
  const std::string path(without_deleted_mark(mapping.path));
  for (const std::string& way : {proc_path(task, "root") + path, path, proc_path(task, "exe")}) {
    if (Fd file = open_if_mapped(way, mapping)) return file;
  }
  const std::vector<MapsLine> parts = present_parts(pid, mapping);
  return parts.empty() ? Fd() : open_by_address(task, parts.front());
}

MappedImage open_mapped_image(Pid pid, const MapsLine& mapping) {
  if (mapping.path == "[vdso]") {
    // A 32-bit process has another vDSO than ours.
    const bool like_ours = raw(mapping.start) > UINT32_MAX;
    return {like_ours ? copy_own_vdso() : Fd(), true};
  }
  if (Fd file = open_mapped_file(pid, mapping)) return {std::move(file), false};
  if (mapping.inode == 0) return {};
  for (const MapsLine& part : present_parts(pid, mapping)) {
    if (raw(part.offset) != 0) continue;
    if (Fd image = rebuild_loaded_elf(living_task_of(pid), part.start)) {
      return {std::move(image), true};
    }
  }
  return {};
}

std::unique_ptr<ElfFile> open_mapped_elf(Pid pid, const MapsLine& mapping) {
  std::string path(without_deleted_mark(mapping.path));
  MappedImage image = open_mapped_image(pid, mapping);
  if (!image.file) {
    throw Error(fmt::format("cannot read the {} that process {} has mapped", path, raw(pid)),
                "run dwell as root");
  }
  return ElfFile::open(std::move(image.file), std::move(path));
}

std::shared_ptr<const Fd> foreign_root_of(Pid pid) {
  const auto same = [](const std::string& theirs, const char* ours) {
    struct stat left {};
    struct stat right {};
    return stat(theirs.c_str(), &left) == 0 && stat(ours, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
  };
  const Pid task = living_task_of(pid);
  const std::string path = proc_path(task, "root");
  if (same(path, "/") && same(proc_path(task, "ns/mnt"), "/proc/self/ns/mnt")) return nullptr;
  Fd root(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return root ? std::make_shared<const Fd>(std::move(root)) : nullptr;
}

}  // namespace dwell
