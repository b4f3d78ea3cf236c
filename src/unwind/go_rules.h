// Rules from the function table of Go 1.18 and later. Unlike Go's .debug_frame, it survives
// stripping, and marks the functions that begin a stack or switch to another.
#pragma once

#include <cstdint>
#include <optional>

#include "binary/elf_file.h"
#include "unwind/rule.h"

namespace dwell {

class GoRules {
 public:
  static std::optional<GoRules> open(const ElfFile& binary);

  bool covers(FileAddress address) const;
  // Nothing in a function that has left its caller's stack without a trace.
  std::optional<Rule> find(FileAddress address) const;

 private:
  std::uint32_t start_of(std::uint64_t index) const;
  std::optional<std::int64_t> frame_size(std::uint32_t table, std::uint64_t offset) const;

  std::uint64_t text_ = 0;  // What the functions' starts count from.
  std::uint64_t count_ = 0;
  bool has_start_lines_ = false;
  Bytes names_, value_tables_, functions_;
};

}  // namespace dwell
