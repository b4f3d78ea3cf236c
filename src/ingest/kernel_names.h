// Names the running kernel's frames.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/chunk.h"
#include "symbolize/symbolizer.h"

namespace dwell {

class KernelNames {
 public:
  // The file is read when first needed, by which time it lists the recorder's own programs.
  explicit KernelNames(std::string kallsyms_path) : path_(std::move(kallsyms_path)) {}

  // Innermost first, without the recorder's own. Valid as long as the stack and this object.
  std::vector<std::string_view> functions_of(const UnwoundStack& stack);

  // Whether the kernel has refused its symbols, so that one frame stands for all of a stack's.
  bool hidden() const { return symbols_ && !symbols_->usable(); }

 private:
  std::string path_;
  std::unique_ptr<KernelSymbols> symbols_;
};

}  // namespace dwell
