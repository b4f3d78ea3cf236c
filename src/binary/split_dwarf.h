// Split DWARF: the binary keeps a skeleton of each unit, with its lines and addresses, and the rest
// is in a .dwo file or a .dwp package. libdw would look only in our own root, and reads packages
// only from 0.191, so the two halves are joined here.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <vector>

#include "binary/debug_files.h"
#include "binary/dwarf_view.h"

namespace dwell {

struct SplitUnit {
  std::unique_ptr<ElfFile> file;  // Null if the unit is in a package.
  std::unique_ptr<DwarfView> view;
  Dwarf_Die root{};
  Dwarf_Addr base_address = 0;  // What its range lists count from.
  Bytes range_lists;            // DWARF 5 only.
  Dwarf_Word ranges_base = 0;   // DWARF 4 only.

  // The offset from which dwarf_ranges() reads the entry's DW_AT_ranges; 0 if it has none.
  std::ptrdiff_t ranges_offset(Dwarf_Die& entry) const;
};

class SplitDwarf {
 public:
  // `skeletons` is the binary or its debug file. All three must outlive the object.
  SplitDwarf(const ModuleOrigin& origin, const ElfFile& skeletons, const DebugSearch& search);

  // Null if the unit is not a skeleton, and null with a warning if its other half is not found.
  std::unique_ptr<SplitUnit> find(Dwarf_Die& skeleton);

 private:
  const std::vector<std::unique_ptr<ElfFile>>& packages();
  std::unique_ptr<SplitUnit> join(Dwarf_Die& skeleton, std::uint64_t id, const ElfFile& file) const;

  const ModuleOrigin& origin_;
  const ElfFile& skeletons_;
  const DebugSearch& search_;
  std::optional<std::vector<std::unique_ptr<ElfFile>>> packages_;
  bool warned_ = false;
};

}  // namespace dwell
