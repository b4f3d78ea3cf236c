// Sound ELF files around unsound sections, so that no mutation is spent on the headers.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/embedded.h"
#include "binary/elf_file.h"

DWELL_EMBEDDED(fuzz_dwarf5)  // A seed of several targets.

namespace dwell::test {

struct ImageSection {
  std::string_view name;
  std::string_view bytes;
  std::uint64_t address = 0;  // It is loaded there, unless that is 0.
};

std::unique_ptr<ElfFile> elf_of(std::string_view image);
std::unique_ptr<ElfFile> elf_with(std::vector<ImageSection> sections);

}  // namespace dwell::test
