#include "unwind/rule_sources.h"

#include <utility>

namespace dwell {

CfiRules* RuleSources::eh_frame() {
  if (!std::exchange(eh_frame_.opened, true)) {
    if (const auto section = binary_.eh_frame()) {
      eh_frame_.table.emplace(*section, CfiFormat::eh_frame);
    }
  }
  return eh_frame_.table ? &*eh_frame_.table : nullptr;
}

const GoTable* RuleSources::go() {
  if (!std::exchange(go_.opened, true)) go_.table = GoTable::read(binary_);
  return go_.table ? &*go_.table : nullptr;
}

CfiRules* RuleSources::debug_frame() {
  if (!std::exchange(debug_frame_.opened, true)) {
    std::optional<ElfFile::Section> section = binary_.section(".debug_frame");
    if (!section && find_debug_file_) debug_file_ = find_debug_file_();
    if (debug_file_) section = debug_file_->section(".debug_frame");
    if (section) {
      debug_frame_.table.emplace(*section, CfiFormat::debug_frame);
    } else {
      debug_file_.reset();
    }
  }
  return debug_frame_.table ? &*debug_frame_.table : nullptr;
}

}  // namespace dwell
