#include "symbolize/inventory.h"

#include "binary/go_table.h"
#include "symbolize/module_files.h"

namespace dwell {

Inventory take_inventory(const ModuleOrigin& origin, const ElfFile& binary,
                         const DebugSearch& search) {
  const ModuleFiles files(origin, &binary, search);
  Inventory inventory;
  if (files.with(".symtab") != nullptr || GoTable::read(binary)) {
    inventory.symbols = SymbolCoverage::full;
  } else if (files.uses_mini_debug_info()) {
    inventory.symbols = SymbolCoverage::mini;
  } else if (files.with(".dynsym") != nullptr) {
    inventory.symbols = SymbolCoverage::dynamic;
  }
  inventory.debug_info = files.with(".debug_info") != nullptr;
  if (files.debug_file() != nullptr) inventory.debug_file = files.debug_file()->name();
  return inventory;
}

}  // namespace dwell
