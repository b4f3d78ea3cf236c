#include "binary/places.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/messages.h"
#include "base/temporary.h"
#include "binary/mapped_file.h"

namespace dwell {
namespace {

using PathIndex = std::multimap<std::string, std::string, std::less<>>;

struct FolderIndex {
  PathIndex by_name;
  PathIndex by_build_id;
};

FolderIndex index_folder(std::string folder) {
  FolderIndex index;
  const std::array<char*, 2> roots{folder.data(), nullptr};
  // Links to files are opened below; links to folders could lead to the whole disk.
  const std::unique_ptr<FTS, decltype(&fts_close)> walk(
      fts_open(roots.data(), FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, nullptr), fts_close);
  while (const FTSENT* entry = walk ? fts_read(walk.get()) : nullptr) {
    if (entry->fts_level == 0 && entry->fts_errno != 0) {
      warn("cannot search " + folder + " for debug files: " + errno_text(entry->fts_errno));
    }
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL) continue;
    const std::string path = entry->fts_path;
    index.by_name.emplace(name_of(path), path);
    if (path.ends_with(".o") || path.ends_with(".dwo")) continue;  // A build tree has many.
    const Fd file = open_regular_file(path);
    std::string build_id = file ? build_id_of(file) : "";
    if (!build_id.empty()) index.by_build_id.emplace(std::move(build_id), path);
  }
  return index;
}

std::vector<FilePlace> look_up(const DebugSearch& search, PathIndex FolderIndex::*index,
                               std::string_view key) {
  static std::mutex mutex;
  static std::map<std::string, FolderIndex> folders;
  const std::lock_guard lock(mutex);
  std::vector<FilePlace> places;
  for (const std::string& folder : search.directories) {
    if (!folders.contains(folder)) folders[folder] = index_folder(folder);
    const auto matches = (folders[folder].*index).equal_range(key);
    for (auto match = matches.first; match != matches.second; ++match) {
      places.push_back({match->second});
    }
  }
  return places;
}

}  // namespace

Fd open_place(const FilePlace& place) {
  if (place.root == nullptr) return open_regular_file(place.path);
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Fd handle(static_cast<int>(
      syscall(SYS_openat2, place.root->get(), place.path.c_str(), &how, sizeof how)));
  if (handle) return open_regular_file(path_of_descriptor(handle));
  // Before Linux 5.6 a link may lead out of the root, to a file that must still match by id.
  if (errno == ENOSYS) return open_regular_file(path_of_descriptor(*place.root) + "/" + place.path);
  return {};
}

std::unique_ptr<ElfFile> open_elf_at(const FilePlace& place) {
  Fd file = open_place(place);
  if (!file) return nullptr;
  try {
    return ElfFile::open(std::move(file), place.path);
  } catch (const Error& error) {
    warn(std::string(error.what()) + ", so it is not used");
    return nullptr;
  }
}

void add_in_both_roots(std::vector<FilePlace>& places, const ModuleOrigin& origin,
                       const std::string& path) {
  if (origin.root) places.push_back({path, origin.root.get()});
  places.push_back({path});
}

std::vector<FilePlace> places_named(const DebugSearch& search, std::string_view name) {
  return look_up(search, &FolderIndex::by_name, name);
}

std::vector<FilePlace> places_with_build_id(const DebugSearch& search, std::string_view build_id) {
  return look_up(search, &FolderIndex::by_build_id, build_id);
}

bool is_build_id(std::string_view id) {
  return id.size() > 2 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string module_path(const ModuleOrigin& origin) {
  return std::string(without_deleted_mark(origin.path));
}

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string join_path(std::string_view folder, std::string_view path) {
  if (path.starts_with('/') || folder.empty()) return std::string(path);
  while (path.starts_with("./")) path.remove_prefix(2);
  return std::string(folder) + (folder.ends_with('/') ? "" : "/") + std::string(path);
}

}  // namespace dwell
