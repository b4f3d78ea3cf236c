// The source line of each address in one compilation unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace dwell {

// A file by its number in the unit's line table.
struct SourceLine {
  std::uint32_t file = UINT32_MAX;
  std::uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

class LineTable {
 public:
  LineTable() = default;
  // The table at `offset` in .debug_line. If it is damaged, that is reported and it stays empty.
  LineTable(const ElfFile& file, std::uint64_t offset, std::string_view build_folder);

  SourceLine line_at(FileAddress address) const;
  // Empty if there is no such file.
  std::string path_of(std::uint32_t file) const;

 private:
  struct Row {
    std::uint64_t address;
    SourceLine source;
  };

  std::string build_folder_;
  std::vector<std::string> files_;
  std::vector<Row> rows_;
};

}  // namespace dwell
