// How to find the caller from any instruction of one binary.
#pragma once

#include <functional>
#include <memory>

#include "binary/elf_file.h"

namespace dwell {

// Nothing is read until the first look-up, and a function's rules are compiled when first needed.
// Damaged rules count as absent. One object serves one thread at a time, as its ElfFile does.
class RuleTable {
 public:
  // Gives the binary's separate debug file, or null. Called at most once, and only for code that
  // the binary's own rules leave out.
  using DebugFile = std::function<std::unique_ptr<ElfFile>()>;

  // `binary` must outlive the table, which reads rules and instructions from it.
  explicit RuleTable(const ElfFile& binary, DebugFile debug_file = {});
  RuleTable(const RuleTable&) = delete;
  RuleTable& operator=(const RuleTable&) = delete;
  ~RuleTable();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
