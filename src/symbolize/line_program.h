// Runs the program of a DWARF line table (DWARF 5, section 6.2).
//
// libdw does this too, but it sorts the rows of all sequences into one list, where those of a large
// function that the linker discarded fall among those of real code. Version 0.188 also refuses a
// whole table for one discriminator above 24 bits, which Clang's pseudo-probes give.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/byte_cursor.h"
#include "base/ids.h"

namespace dwell {

// A file by its number in the unit's line table.
struct SourceLine {
  std::uint32_t file = UINT32_MAX;
  std::uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

// Holds from its address to that of the next row.
struct LineRow {
  std::uint64_t address = 0;
  SourceLine source;
};

struct LineProgram {
  std::vector<LineRow> rows;  // By address. A gap in the code has a row without a file.
  // The table with its program taken out, from which libdw can read the names of the files.
  std::vector<std::byte> header;
};

// `table` starts with the table and may go on beyond it. Sequences that start below `start_of_code`
// are left out. Nothing if the table is damaged.
std::optional<LineProgram> run_line_program(Bytes table, bool big_endian,
                                            FileAddress start_of_code);

}  // namespace dwell
