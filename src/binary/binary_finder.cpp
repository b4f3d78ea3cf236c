#include "binary/binary_finder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/links.h"
#include "base/messages.h"
#include "base/temporary.h"
#include "binary/mapped_file.h"
#include "binary/memory_image.h"
#include "binary/places.h"

namespace dwell {
namespace {

bool has_id(const Fd& file, const std::string& id) { return file && build_id_of(file) == id; }

bool has_inode(const Fd& file, std::uint64_t inode) {
  struct stat status {};
  return file && inode != 0 && fstat(file.get(), &status) == 0 &&
         (status.st_ino == inode || (status.st_ino & kLayerInodeMask) == inode);
}

bool holds_code(const FilePlace& place) {
  const std::unique_ptr<ElfFile> file = open_elf_at(place);
  return file && file->has_section(".text");
}

// The cache is made of links, and under `sudo -E` it is an ordinary user's.
Fd open_cached(const std::string& path, const std::string& cache) {
  try {
    const Fd entry = resolve_trusted(path);
    return entry ? open_regular_file(path_of_descriptor(entry)) : Fd();
  } catch (const Error&) {
    warn("as root, dwell does not follow other users' links in " + cache, "run it without sudo");
    return {};
  }
}

}  // namespace

BinaryFinder::BinaryFinder(BinarySearch search) : search_(std::move(search)) {
  for (const std::string& folder : search_.roots) {
    Fd root(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (root) roots_.push_back(std::make_shared<const Fd>(std::move(root)));
  }
}

Fd BinaryFinder::in_cache(const std::string& build_id, const std::string& name) const {
  if (search_.build_id_cache.empty() || !is_build_id(build_id)) return {};
  const std::string entry =
      search_.build_id_cache + "/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2);
  // Before perf 4.8 the entry was the file itself.
  Fd file = open_cached(entry + "/" + name, search_.build_id_cache);
  return file ? std::move(file) : open_cached(entry, search_.build_id_cache);
}

Fd BinaryFinder::find_by_id_alone(const WantedBinary& wanted,
                                  const std::shared_ptr<const Fd>& root) const {
  const std::string& id = wanted.build_id;
  for (const char* name : {"elf", "vdso"}) {
    if (Fd file = in_cache(id, name); has_id(file, id)) return file;
  }
  if (wanted.path == "[vdso]") {
    if (Fd file = copy_own_vdso(); has_id(file, id)) return file;
  }
  for (const FilePlace& place : places_with_build_id(search_.debug, id)) {
    if (holds_code(place)) return open_place(place);
  }
  // A debug file has no unwind rules, but names what was found without them.
  if (Fd file = in_cache(id, "debug"); has_id(file, id)) return file;
  const auto debug_file = find_debug_file({wanted.path, id, root}, nullptr, search_.debug);
  return debug_file ? debug_file->descriptor().duplicate() : Fd();
}

BinaryFinder::Found BinaryFinder::find(const WantedBinary& wanted) const {
  const std::string& id = wanted.build_id;
  const std::shared_ptr<const Fd> first_root = roots_.empty() ? nullptr : roots_.front();
  // A path below /proc would be that of whichever process has the pid here.
  if (wanted.path.starts_with('/') && !wanted.path.starts_with("/proc/")) {
    for (const std::shared_ptr<const Fd>& root : roots_) {
      Fd file = open_place({wanted.path, root.get()});
      if (file && (id.empty() || has_id(file, id))) return {std::move(file), root};
    }
    Fd file = open_regular_file(wanted.path);
    if (id.empty() ? has_inode(file, wanted.inode) : has_id(file, id)) {
      return {std::move(file), first_root};
    }
  }
  return {id.empty() ? Fd() : find_by_id_alone(wanted, first_root), first_root};
}

}  // namespace dwell
