// Inlined frames and source lines from a module's DWARF. A unit is read when it is first needed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "binary/debug_files.h"
#include "binary/dwarf_view.h"
#include "binary/split_dwarf.h"
#include "symbolize/line_table.h"
#include "symbolize/range_map.h"
#include "symbolize/symbolizer.h"
#include "symbolize/unit_index.h"

namespace dwell {

class DebugInfo {
 public:
  // All three must outlive the object.
  DebugInfo(const ModuleOrigin& origin, const ElfFile& file, const DebugSearch& search);

  // Outermost first. The first has no name if only its line is known.
  std::vector<SourceFrame> frames_at(FileAddress address);

 private:
  struct Unit {
    LineTable lines;
    std::unique_ptr<SplitUnit> split;
    UnitIndex* index = nullptr;
  };

  void read_listed_units();
  void read_unlisted_units();
  Unit& unit_at(Dwarf_Off offset);
  UnitIndex& index_of(Dwarf_Die& entry, const SplitUnit* split = nullptr);
  std::string qualified_name(Dwarf_Die entry, unsigned depth);
  const std::string& function_name(Dwarf_Die& entry);

  const ElfFile& file_;
  RangeReader ranges_;
  std::unique_ptr<ElfFile> supplement_;
  std::unique_ptr<DwarfView> supplement_view_;
  std::unique_ptr<DwarfView> view_;
  SplitDwarf split_dwarf_;

  RangeMap<Dwarf_Off> unit_ranges_;
  std::optional<std::unordered_set<Dwarf_Off>> listed_units_;  // Until the others are read too.
  std::unordered_map<Dwarf_Off, Unit> units_;
  std::unordered_map<Dwarf_CU*, UnitIndex> indexes_;
  std::unordered_map<const void*, std::string> names_;  // By the entry of the inlined function.
};

}  // namespace dwell
