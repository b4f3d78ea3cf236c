// The functions of one compilation unit, found in one walk over it. libdw's dwarf_getscopes()
// walks the unit again for every address.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "binary/elf_file.h"
#include "binary/split_dwarf.h"
#include "symbolize/range_map.h"

namespace dwell {

struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// Reads the addresses that entries cover, and reports damage to their file.
struct RangeReader {
  const ElfFile* file = nullptr;
  // Linkers leave the entries of the functions that they discard, at or near address 0.
  FileAddress start_of_code{};
  const SplitUnit* split = nullptr;

  std::vector<AddressRange> ranges_of(Dwarf_Die& entry) const;
};

class UnitIndex {
 public:
  UnitIndex(Dwarf_Die root, RangeReader reader);

  // The function at the address, then the calls inlined there, outermost first.
  std::vector<Dwarf_Die> calls_at(FileAddress address);

  // The namespace, class or function that a function or one of these is declared in.
  std::optional<Dwarf_Die> scope_of(Dwarf_Die& entry) const;

 private:
  struct InlinedCall {
    AddressRange range;
    Dwarf_Off entry;
    unsigned depth;
  };

  template <class Visit>
  void for_children(Dwarf_Die& parent, unsigned depth, const Visit& visit) const;
  Dwarf_Off index_scope(Dwarf_Die& scope, unsigned depth);
  void index_calls(Dwarf_Die& parent, unsigned depth, std::vector<InlinedCall>& calls) const;
  Dwarf_Die entry_at(Dwarf_Off offset) const;

  Dwarf* dwarf_;
  RangeReader reader_;
  RangeMap<Dwarf_Off> functions_;
  RangeMap<Dwarf_Off> scopes_;  // By the offsets of the entries that they hold.
  std::unordered_map<Dwarf_Off, std::vector<InlinedCall>> calls_;  // Of the functions asked for.
};

}  // namespace dwell
