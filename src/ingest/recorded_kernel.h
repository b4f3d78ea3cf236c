// Names the frames of the kernel that an imported file was recorded on.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "binary/binary_finder.h"
#include "ingest/chunk.h"
#include "symbolize/symbolizer.h"

namespace dwell {

// The row of `meta` with the symbol from which unnamed addresses in "[kernel]" count.
inline constexpr std::string_view kKernelAnchorKey = "kernel_anchor";

// Where a frame without a name lies. It does not give away where the kernel lay in memory.
struct KernelPlace {
  std::string module;
  std::string build_id;
  FileAddress offset{};
};

class RecordedKernel {
 public:
  // `own_symbols` is the path of the running kernel's.
  RecordedKernel(BinarySearch search, std::string own_symbols);

  void add(const KernelPart& part);

  // The function's name, or "MODULE+0xOFFSET". Valid as long as this object.
  std::string_view name_at(std::uint64_t address);
  // Null unless it is a name of the second kind.
  const KernelPlace* place_of(std::string_view name) const;
  // Whether names were wanted, and the kernel's symbols could not be had.
  bool lacks_symbols() const { return searched_ && !symbols_; }
  const std::string& anchor() const { return anchor_; }

 private:
  void find_symbols();
  std::string_view unnamed(std::string_view module, const std::string& build_id,
                           std::uint64_t offset);

  BinaryFinder finder_;
  std::string own_symbols_;
  KernelPart image_;
  std::string anchor_;                         // The symbol whose address `image_` has.
  std::map<std::uint64_t, KernelPart> parts_;  // Modules and generated code, by their start.
  bool searched_ = false;
  std::unique_ptr<KernelSymbols> symbols_;
  std::uint64_t slide_ = 0;  // From the recorded addresses to those of `symbols_`.
  std::map<std::string, std::optional<KernelPlace>, std::less<>> names_;
};

}  // namespace dwell
