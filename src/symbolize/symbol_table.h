// The ELF symbols of one module, gathered from all its files.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "binary/elf_file.h"
#include "symbolize/range_map.h"

namespace dwell {

class SymbolTable {
 public:
  enum class Kind : std::uint8_t { functions, variables };

  struct Match {
    std::string_view name;  // As the linker saw it. Valid as long as its file.
    std::uint64_t offset = 0;
  };

  SymbolTable(Kind kind, const std::vector<const ElfFile*>& files);

  // The symbol that covers the address; of aliases, the one that a programmer would call.
  std::optional<Match> find(FileAddress address) const;

 private:
  struct Symbol {
    const char* name;
    bool local;
    bool obsolete;  // A version that is kept only for old programs.
  };

  void read(Kind kind, const ElfFile& file, bool dynamic);

  RangeMap<Symbol> sized_;
  RangeMap<Symbol> labels_;  // Without a size; each is entered up to the end of its section.
  std::vector<std::uint64_t> starts_;  // Of the sized ones, which end a label.
};

}  // namespace dwell
