// Names the frames of the running kernel, or of an imported file's.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/chunk.h"
#include "ingest/pipeline.h"
#include "ingest/recorded_kernel.h"
#include "symbolize/symbolizer.h"

namespace dwell {

class KernelNames {
 public:
  // The file is read when first needed, by which time it lists the recorder's own programs.
  explicit KernelNames(const PipelineOptions& options);

  // Null unless it is an import.
  RecordedKernel* recorded() { return recorded_.get(); }

  // Innermost first, without the recorder's own. Valid as long as the stack and this object.
  std::vector<std::string_view> functions_of(const UnwoundStack& stack);

  // Whether the kernel's symbols cannot be had. Live, one frame then stands for all of a stack's.
  bool hidden() const {
    return recorded_ ? recorded_->lacks_symbols() : symbols_ && !symbols_->usable();
  }

 private:
  std::string_view name_at(std::uint64_t address);

  std::string path_;
  std::unique_ptr<RecordedKernel> recorded_;
  std::unique_ptr<KernelSymbols> symbols_;
};

}  // namespace dwell
