// What a binary loads, and from where in its file.
#pragma once

#include <cstdint>
#include <vector>

#include "binary/elf_file.h"

namespace dwell {

struct LoadSegment {
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // In memory.
  bool executable = false;
  bool writable = false;
};

// For a separate debug file, the offsets are those of the binary that it was taken from.
std::vector<LoadSegment> load_segments(const ElfFile& file);

}  // namespace dwell
