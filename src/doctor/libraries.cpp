#include "doctor/libraries.h"

#include <cstdlib>
#include <set>

#include "base/error.h"
#include "binary/places.h"
#include "doctor/needs.h"
#include "doctor/paths.h"

namespace dwell::doctor {
namespace {

void add_configured_folders(const std::string& path, int includes_left, Folders& folders) {
  for (const ConfiguredPath& entry : parse_loader_config(read_file(path).value_or(""))) {
    if (!entry.is_include) folders.push_back(entry.path);
    if (!entry.is_include || includes_left == 0) continue;
    for (const std::string& other : paths_matching(join_path(folder_of(path), entry.path))) {
      add_configured_folders(other, includes_left - 1, folders);
    }
  }
}

Folders system_folders(const std::string& loader) {
  if (name_of(loader).starts_with("ld-musl")) {
    return folders_in(
        read_file("/etc/ld-musl-x86_64.path").value_or("/lib:/usr/local/lib:/usr/lib"), "");
  }
  Folders folders;
  add_configured_folders("/etc/ld.so.conf", 4, folders);
  folders.insert(folders.end(), {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  return folders;
}

// Like the loader, this passes over files for other architectures.
Library find_library(const std::string& name, const Folders& folders) {
  for (const std::string& folder : name.find('/') == std::string::npos ? folders : Folders{"."}) {
    const std::string path = real_path(join_path(folder, name));
    Fd fd = open_regular_file(path);
    if (!fd) continue;
    try {
      std::unique_ptr<ElfFile> file = ElfFile::open(std::move(fd), path);
      if (file->is_x86_64()) return {path, std::move(file)};
    } catch (const Error&) {
      continue;
    }
  }
  return {name, nullptr};
}

}  // namespace

std::vector<Library> with_libraries(Library binary) {
  const Needs program = needs_of(*binary.file, folder_of(binary.path));
  const char* variable = std::getenv("LD_LIBRARY_PATH");
  const Folders from_environment =
      folders_in(variable != nullptr ? variable : "", folder_of(binary.path));
  const Folders system = system_folders(program.loader);

  std::set<std::string> names, paths{binary.path};
  std::vector<Library> found;
  found.push_back(std::move(binary));
  const auto add = [&](const std::string& name, const Folders& folders) {
    if (name.empty() || !names.insert(name).second) return;
    Library library = find_library(name, folders);
    if (paths.insert(library.path).second) found.push_back(std::move(library));
  };
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i].file) continue;
    const Needs needs = needs_of(*found[i].file, folder_of(found[i].path));
    Folders folders;
    for (const Folders* part : {&needs.rpath, &program.rpath}) {
      if (needs.runpath.empty()) folders.insert(folders.end(), part->begin(), part->end());
    }
    for (const Folders* part : {&from_environment, &needs.runpath, &system}) {
      folders.insert(folders.end(), part->begin(), part->end());
    }
    for (const std::string& name : needs.libraries) {
      // musl's loader is its C library too, under whatever name that was linked.
      const bool is_loader =
          name_of(program.loader).starts_with("ld-musl") && name.starts_with("libc.");
      if (!is_loader) add(name, folders);
    }
  }
  add(program.loader, {});
  return found;
}

}  // namespace dwell::doctor
