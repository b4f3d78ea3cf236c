// The places where a module's companion files may lie.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "binary/debug_files.h"

namespace dwell {

struct FilePlace {
  std::string path;
  const Fd* root = nullptr;  // What the path is relative to, if not our own root.
};

// Invalid unless a regular file is there. Symbolic links stay within the place's root.
Fd open_place(const FilePlace& place);
// Null if nothing is there, and null with a warning if it is not an ELF file.
std::unique_ptr<ElfFile> open_elf_at(const FilePlace& place);

// Adds the path as the module's process sees it, then as we do.
void add_in_both_roots(std::vector<FilePlace>& places, const ModuleOrigin& origin,
                       const std::string& path);

// Every file below the search's folders that has this name, or this build id. Each folder is
// listed once in the life of the program.
std::vector<FilePlace> places_named(const DebugSearch& search, std::string_view name);
std::vector<FilePlace> places_with_build_id(const DebugSearch& search, std::string_view build_id);

// The id may come from a stranger's recording, and becomes part of a path.
bool is_build_id(std::string_view id);

// The module's path, without the kernel's " (deleted)".
std::string module_path(const ModuleOrigin& origin);
std::string folder_of(std::string_view path);
std::string name_of(std::string_view path);
// `path` itself if it is absolute.
std::string join_path(std::string_view folder, std::string_view path);

}  // namespace dwell
