#include "doctor/libraries.h"

#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "binary/places.h"
#include "doctor/paths.h"

namespace dwell::doctor {
namespace {

using Folders = std::vector<std::string>;

struct Needs {
  std::string loader;
  std::vector<std::string> libraries;
  Folders rpath, runpath;
};

std::string string_at(const ElfFile& file, std::uint64_t address) {
  std::array<std::byte, 4096> bytes{};
  const std::size_t size = file.read(FileAddress{address}, bytes);
  return std::string(ByteCursor(Bytes(bytes).first(size)).c_string());
}

Folders folders_in(std::string list, const std::string& origin) {
  for (const std::string_view name : {"${ORIGIN}", "$ORIGIN"}) {
    for (std::size_t at = 0; (at = list.find(name, at)) != std::string::npos; at += origin.size()) {
      list.replace(at, name.size(), origin);
    }
  }
  std::replace(list.begin(), list.end(), '\n', ':');
  Folders folders;
  for (const std::string_view folder : split(list, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<Elf64_Dyn> dynamic_entries(const ElfFile& file, const GElf_Phdr& segment) {
  constexpr std::uint64_t kMost = 4096;
  std::vector<Elf64_Dyn> entries(std::min(segment.p_filesz / sizeof(Elf64_Dyn), kMost));
  file.read(FileAddress{segment.p_vaddr}, std::as_writable_bytes(std::span(entries)));
  entries.erase(std::find_if(entries.begin(), entries.end(),
                             [](const Elf64_Dyn& entry) { return entry.d_tag == DT_NULL; }),
                entries.end());
  return entries;
}

// Through the program headers, like the loader: a binary need not have sections.
Needs needs_of(const Library& library) {
  const ElfFile& file = *library.file;
  Needs needs;
  std::vector<Elf64_Dyn> entries;
  GElf_Phdr segment{};
  for (int i = 0; file.is_x86_64() && gelf_getphdr(file.handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP) needs.loader = string_at(file, segment.p_vaddr);
    if (segment.p_type == PT_DYNAMIC) entries = dynamic_entries(file, segment);
  }
  std::uint64_t strings = 0;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
  }
  for (const Elf64_Dyn& entry : entries) {
    const auto text = [&] { return string_at(file, strings + entry.d_un.d_val); };
    if (entry.d_tag == DT_NEEDED) needs.libraries.push_back(text());
    if (entry.d_tag == DT_RPATH) needs.rpath = folders_in(text(), folder_of(library.path));
    if (entry.d_tag == DT_RUNPATH) needs.runpath = folders_in(text(), folder_of(library.path));
  }
  return needs;
}

void add_configured_folders(const std::string& path, int includes_left, Folders& folders) {
  const std::string text = read_file(path).value_or("");
  for (std::string_view line : split(text, '\n')) {
    line = line.substr(0, line.find('#'));
    const std::string_view first = take_word(line);
    if (first.starts_with('/')) folders.emplace_back(first);
    if (first != "include" || includes_left == 0) continue;
    for (const std::string& other : paths_matching(join_path(folder_of(path), trim(line)))) {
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
  const Needs program = needs_of(binary);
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
    const Needs needs = needs_of(found[i]);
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
