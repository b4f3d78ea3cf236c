// What there is to name a module's frames with, as `dwell doctor` shows it.
#pragma once

#include <cstdint>
#include <string>

#include "binary/debug_files.h"
#include "binary/elf_file.h"

namespace dwell {

// From the least to the most.
enum class SymbolCoverage : std::uint8_t {
  none,
  dynamic,  // Exported functions only.
  mini,     // MiniDebugInfo: all functions.
  full,     // A symbol table, in the binary or its debug file, or Go's own function table.
};

struct Inventory {
  SymbolCoverage symbols = SymbolCoverage::none;
  bool debug_info = false;  // DWARF, for lines and inlined frames.
  std::string debug_file;   // The separate file that is used; empty if there is none.
};

// Looks where the symbolizer would. `origin.build_id` defaults to the binary's.
Inventory take_inventory(const ModuleOrigin& origin, const ElfFile& binary,
                         const DebugSearch& search);

}  // namespace dwell
