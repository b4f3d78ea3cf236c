// The tables that a binary may have its rules in, each opened when it is first needed.
#pragma once

#include <memory>
#include <optional>

#include "unwind/cfi_rules.h"
#include "unwind/go_rules.h"
#include "unwind/rule_table.h"

namespace dwell {

// Each accessor gives null if there is no such table.
class RuleSources {
 public:
  RuleSources(const ElfFile& binary, RuleTable::DebugFile find_debug_file)
      : binary_(binary), find_debug_file_(std::move(find_debug_file)) {}

  CfiRules* eh_frame();
  const GoTable* go();
  // The binary's own, or else its debug file's.
  CfiRules* debug_frame();

 private:
  template <class Table>
  struct Lazy {
    bool opened = false;
    std::optional<Table> table;
  };

  const ElfFile& binary_;
  RuleTable::DebugFile find_debug_file_;
  std::unique_ptr<ElfFile> debug_file_;
  Lazy<CfiRules> eh_frame_, debug_frame_;
  Lazy<GoTable> go_;
};

}  // namespace dwell
