// The files that can name one module's addresses.
#pragma once

#include <memory>
#include <vector>

#include "binary/debug_files.h"
#include "binary/elf_file.h"

namespace dwell {

class ModuleFiles {
 public:
  // Looks for a debug file unless `binary`, which may be null, has its own DWARF.
  ModuleFiles(const ModuleOrigin& origin, const ElfFile* binary, const DebugSearch& search);

  const ElfFile* debug_file() const { return debug_file_.get(); }
  // The binary or else the debug file, whichever has the section; or null.
  const ElfFile* with(std::string_view section) const;
  // The fewest files that hold all the symbols.
  std::vector<const ElfFile*> with_symbols() const;
  bool uses_mini_debug_info() const { return mini_ != nullptr; }

 private:
  const ElfFile* binary_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<ElfFile> mini_;
};

}  // namespace dwell
