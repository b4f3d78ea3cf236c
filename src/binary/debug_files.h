// Finds the separate file that holds a binary's debug information.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fd.h"
#include "binary/elf_file.h"

namespace dwell {

struct DebugSearch {
  std::vector<std::string> directories;  // From --debug-dir; searched first.
  bool debuginfod = true;                // And only if DEBUGINFOD_URLS is set.
  // Names come from the binary's own symbols alone, and so are the same wherever it runs.
  bool own_symbols_only = false;
};

// A module as its process saw it.
struct ModuleOrigin {
  std::string path;
  std::string build_id;            // In hex; may be empty.
  std::shared_ptr<const Fd> root;  // The process's root folder, if it is not ours.
};

// By build id, then .gnu_debuglink (of `binary`, which may be null), then debuginfod. A file that
// does not match is refused with a warning. Null if there is none.
std::unique_ptr<ElfFile> find_debug_file(const ModuleOrigin& origin, const ElfFile* binary,
                                         const DebugSearch& search);

// The file into which dwz moved the shared part of `debug_file`. Null if it needs none, and null
// with a warning if it cannot be found.
std::unique_ptr<ElfFile> find_supplementary_file(const ModuleOrigin& origin,
                                                 const ElfFile& debug_file,
                                                 const DebugSearch& search);

// The symbols that `binary` carries in .gnu_debugdata, or null.
std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& binary);

}  // namespace dwell
