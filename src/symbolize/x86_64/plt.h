// Names the stubs through which a module calls into other modules. They have no symbols.
#pragma once

#include <optional>
#include <string_view>

#include "base/ids.h"
#include "binary/elf_file.h"
#include "symbolize/range_map.h"
#include "symbolize/symbol_table.h"

namespace dwell {

class PltStubs {
 public:
  // `functions` names the targets that a resolver of the module itself chooses.
  PltStubs(const ElfFile& binary, const SymbolTable& functions);

  // The symbol that the stub at this address leads to.
  std::optional<std::string_view> target_at(FileAddress address) const;

 private:
  RangeMap<std::string_view> stubs_;
};

}  // namespace dwell
