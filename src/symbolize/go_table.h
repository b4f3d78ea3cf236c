// The table of functions and lines that Go's runtime needs, and that stripping therefore leaves.
#pragma once

#include <cstdint>
#include <optional>

#include "binary/elf_file.h"
#include "symbolize/symbolizer.h"

namespace dwell {

class GoTable {
 public:
  // Nothing unless the file was built by Go 1.18 or later for a little-endian machine.
  static std::optional<GoTable> read(const ElfFile& file);

  // Within an inlined call, the function is the caller and the line is the callee's.
  std::optional<SourceFrame> frame_at(FileAddress address) const;

 private:
  std::optional<std::uint32_t> value_at(std::uint32_t table, std::uint64_t distance) const;

  std::uint64_t text_start_ = 0;
  std::uint64_t function_count_ = 0;
  std::uint8_t instruction_size_ = 1;
  Bytes function_names_, unit_files_, file_names_, value_tables_, functions_;
};

}  // namespace dwell
