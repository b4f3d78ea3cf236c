// A file's symbols and relocations, for one pass over them. libelf keeps whatever it has read, so
// this reads through a handle of its own, and the memory goes with the object.
#pragma once

#include <gelf.h>

#include <memory>
#include <vector>

#include "binary/elf_file.h"

namespace dwell {

struct SymbolSection {
  Elf_Data* data = nullptr;  // Null if there is none, which libelf's getters accept.
  Bytes names;
};

class ElfTables {
 public:
  // Throws Error if the file is no longer what it was.
  explicit ElfTables(const ElfFile& file) : file_(file), copy_(file.reopen()) {}

  Elf* handle() const { return copy_->handle(); }
  // The sections of an SHT_ type. Damaged ones are reported and left out.
  std::vector<Elf_Data*> all(GElf_Word type) const;
  Elf_Data* first(GElf_Word type) const;

  SymbolSection symbols(bool dynamic) const;
  // Valid as long as the file itself. Empty if it is damaged, which is reported.
  const char* name_of(const SymbolSection& section, const GElf_Sym& symbol) const;

 private:
  const ElfFile& file_;
  std::unique_ptr<ElfFile> copy_;
};

// The lowest address of any code, which a debug file knows too.
FileAddress start_of_code(const ElfFile& file);

}  // namespace dwell
