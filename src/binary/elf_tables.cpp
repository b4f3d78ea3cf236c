#include "binary/elf_tables.h"

#include <algorithm>

namespace dwell {

std::vector<Elf_Data*> ElfTables::all(GElf_Word type) const {
  std::vector<Elf_Data*> tables;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    // libelf hands a compressed table over as it is, and its getters then find nothing in it.
    const bool plain = (header.sh_flags & SHF_COMPRESSED) == 0 || elf_compress(section, 0, 0) >= 0;
    if (Elf_Data* data = plain ? elf_getdata(section, nullptr) : nullptr) {
      tables.push_back(data);
    } else {
      file_.report_damage();
    }
  }
  return tables;
}

Elf_Data* ElfTables::first(GElf_Word type) const {
  const std::vector<Elf_Data*> tables = all(type);
  return tables.empty() ? nullptr : tables.front();
}

SymbolSection ElfTables::symbols(bool dynamic) const {
  Elf_Data* data = first(dynamic ? SHT_DYNSYM : SHT_SYMTAB);
  if (data == nullptr) {
    if (file_.has_section(dynamic ? ".dynsym" : ".symtab")) file_.report_damage();
    return {};
  }
  const auto names = file_.section(dynamic ? ".dynstr" : ".strtab");
  return {data, names ? names->bytes : Bytes()};
}

const char* ElfTables::name_of(const SymbolSection& section, const GElf_Sym& symbol) const {
  if (symbol.st_name < section.names.size()) {
    return reinterpret_cast<const char*>(section.names.data()) + symbol.st_name;
  }
  file_.report_damage();
  return "";
}

FileAddress start_of_code(const ElfFile& file) {
  std::uint64_t start = UINT64_MAX;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.handle(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && (header.sh_flags & SHF_EXECINSTR) != 0) {
      start = std::min(start, header.sh_addr);
    }
  }
  return FileAddress{start};
}

}  // namespace dwell
