#include "symbolize/module_files.h"

namespace dwell {

ModuleFiles::ModuleFiles(const ModuleOrigin& origin, const ElfFile* binary,
                         const DebugSearch& search)
    : binary_(binary) {
  if (!search.own_symbols_only && with(".debug_info") == nullptr)
    debug_file_ = find_debug_file(origin, binary, search);
  const ElfFile* carrier = with(".gnu_debugdata");
  if (carrier != nullptr && with(".symtab") == nullptr) mini_ = open_mini_debug_info(*carrier);
}

const ElfFile* ModuleFiles::with(std::string_view section) const {
  for (const ElfFile* file : {binary_, debug_file()}) {
    if (file != nullptr && file->has_section(section)) return file;
  }
  return nullptr;
}

std::vector<const ElfFile*> ModuleFiles::with_symbols() const {
  // The debug file's table first: the binary's may have lost its local symbols.
  if (debug_file_ && debug_file_->has_section(".symtab")) return {debug_file()};
  if (const ElfFile* full = with(".symtab")) return {full};
  std::vector<const ElfFile*> files;
  if (const ElfFile* exports = with(".dynsym")) files.push_back(exports);
  if (mini_) files.push_back(mini_.get());
  return files;
}

}  // namespace dwell
