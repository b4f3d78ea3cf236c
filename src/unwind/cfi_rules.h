// Compiles the programs of a CFI section into rows of rules, a function at a time.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "unwind/cfi_section.h"
#include "unwind/rule.h"

namespace dwell {

class CfiRules {
 public:
  // It holds until the next row or the function's end.
  struct Row {
    std::uint32_t offset = 0;    // From the function's start.
    const Rule* rule = nullptr;  // Null from where the program is damaged.
  };

  CfiRules(ElfFile::Section section, CfiFormat format) : section_(section, format) {}

  const CfiSection& section() const { return section_; }
  const std::vector<Row>& rows_of(const CfiSection::Function& function);
  const Rule* find(FileAddress address);

 private:
  CfiSection section_;
  RulePool pool_;
  std::unordered_map<std::uint32_t, std::vector<Row>> compiled_;  // By the FDE's offset.
};

}  // namespace dwell
