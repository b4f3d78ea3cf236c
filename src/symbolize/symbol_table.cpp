#include "symbolize/symbol_table.h"

#include <gelf.h>

#include <algorithm>
#include <tuple>

#include "binary/elf_tables.h"
#include "symbolize/names.h"

namespace dwell {
namespace {

constexpr GElf_Versym kHiddenVersion = 0x8000;

// Where the symbol's section ends, if it holds code and the symbol lies within it.
std::optional<std::uint64_t> end_of_code(Elf* elf, const GElf_Sym& symbol, GElf_Word far_index) {
  GElf_Shdr section;
  const GElf_Word index = symbol.st_shndx == SHN_XINDEX ? far_index : symbol.st_shndx;
  if (gelf_getshdr(elf_getscn(elf, index), &section) == nullptr ||
      (section.sh_flags & SHF_EXECINSTR) == 0 ||
      symbol.st_value - section.sh_addr >= section.sh_size) {
    return std::nullopt;
  }
  return section.sh_addr + section.sh_size;
}

bool is_old_version(std::string_view name) {
  return name.find('@') != std::string_view::npos && name.find("@@") == std::string_view::npos;
}

}  // namespace

SymbolTable::SymbolTable(Kind kind, const std::vector<const ElfFile*>& files) {
  // A full table holds the dynamic symbols too.
  for (const ElfFile* file : files) read(kind, *file, !file->has_section(".symtab"));
  sized_.seal();
  labels_.seal();
  std::sort(starts_.begin(), starts_.end());
}

void SymbolTable::read(Kind kind, const ElfFile& file, bool dynamic) {
  const ElfTables tables(file);
  const SymbolSection symbols = tables.symbols(dynamic);
  Elf_Data* versions = dynamic ? tables.first(SHT_GNU_versym) : nullptr;
  // The numbers of sections that do not fit in a symbol's 16 bits.
  Elf_Data* far_indexes = dynamic ? nullptr : tables.first(SHT_SYMTAB_SHNDX);
  GElf_Sym symbol;
  GElf_Word far_index = 0;
  for (int i = 1; gelf_getsymshndx(symbols.data, far_indexes, i, &symbol, &far_index) != nullptr;
       ++i) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) continue;
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    const auto section_end = end_of_code(tables.handle(), symbol, far_index);
    // Assembly often declares no type.
    const bool wanted = kind == Kind::variables
                            ? type == STT_OBJECT
                            : is_function || (type == STT_NOTYPE && section_end);
    const char* name = wanted ? tables.name_of(symbols, symbol) : "";
    // ARM marks the kind of its instructions with $x and the like.
    if (*name == '\0' || (*name == '$' && !is_function)) continue;
    GElf_Versym version = 0;
    gelf_getversym(versions, i, &version);
    const Symbol entry{name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                       (version & kHiddenVersion) != 0 || is_old_version(name)};
    if (symbol.st_size != 0) {
      sized_.add(symbol.st_value, symbol.st_value + symbol.st_size, entry);
      starts_.push_back(symbol.st_value);
    } else if (section_end && !dynamic) {
      // Among exports alone, the next symbol says nothing about where this one ends.
      labels_.add(symbol.st_value, *section_end, entry);
    }
  }
}

std::optional<SymbolTable::Match> SymbolTable::find(FileAddress address) const {
  auto aliases = sized_.covering(raw(address));
  if (aliases.empty()) {
    aliases = labels_.covering(raw(address));
    if (aliases.empty()) return std::nullopt;
    const auto next = std::lower_bound(starts_.begin(), starts_.end(), aliases[0].start);
    if (next != starts_.end() && *next <= raw(address)) return std::nullopt;
  }
  const auto rank = [](const Symbol& symbol) {
    std::string_view name = symbol.name;
    name = name.substr(0, name.find('@'));
    const std::size_t underscores = is_mangled(name) ? 0 : name.find_first_not_of('_');
    return std::tuple(symbol.local, underscores, symbol.obsolete, name.size(), name);
  };
  const auto best = std::min_element(aliases.begin(), aliases.end(), [&](auto& a, auto& b) {
    return rank(a.value) < rank(b.value);
  });
  return Match{best->value.name, raw(address) - best->start};
}

}  // namespace dwell
