// The table of functions that Go's runtime needs, and that stripping therefore leaves.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "binary/elf_file.h"

namespace dwell {

class GoTable {
 public:
  // What the table says of one address.
  struct Entry {
    // Within an inlined call, the function is the caller and the line is the callee's.
    std::string_view function;
    std::string_view file;
    std::uint32_t line = 0;
    std::optional<std::int32_t> frame_size;  // From the stack pointer up to the return address.
    bool begins_stack = false;
    bool switches_stack = false;
  };

  // Nothing unless the file was built by Go 1.18 or later for a little-endian machine.
  static std::optional<GoTable> read(const ElfFile& file);

  bool covers(FileAddress address) const;
  std::optional<Entry> entry_at(FileAddress address) const;

 private:
  std::optional<std::uint32_t> value_at(std::uint32_t table, std::uint64_t distance) const;

  std::uint64_t text_start_ = 0;
  std::uint64_t function_count_ = 0;
  std::uint8_t instruction_size_ = 1;
  bool has_start_lines_ = false;
  Bytes function_names_, unit_files_, file_names_, value_tables_, functions_;
};

}  // namespace dwell
