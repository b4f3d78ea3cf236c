// The source line of each address in one compilation unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"
#include "symbolize/line_program.h"

namespace dwell {

class LineTable {
 public:
  LineTable() = default;
  // The table at `offset` in .debug_line. If it is damaged, that is reported and it stays empty.
  LineTable(const ElfFile& file, std::uint64_t offset, std::string_view build_folder,
            FileAddress start_of_code);

  SourceLine line_at(FileAddress address) const;
  // Empty if there is no such file.
  std::string path_of(std::uint32_t file) const;

 private:
  std::string build_folder_;
  std::vector<std::string> files_;
  std::vector<LineRow> rows_;
};

}  // namespace dwell
