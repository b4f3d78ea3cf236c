#include "ingest/recorded_kernel.h"

#include <fmt/core.h>

#include "base/text.h"
#include "binary/kernel_files.h"
#include "ingest/locations.h"

namespace dwell {
namespace {

constexpr std::string_view kImagePrefix = "[kernel.kallsyms]";
// Old versions of perf let the image reach to the end of memory.
constexpr std::uint64_t kLargestImage = 256 << 20;

}  // namespace

RecordedKernel::RecordedKernel(BinarySearch search, std::string own_symbols)
    : finder_(std::move(search)), own_symbols_(std::move(own_symbols)) {}

void RecordedKernel::add(const KernelPart& part) {
  if (!part.path.starts_with(kImagePrefix)) {
    parts_[part.start] = part;
  } else if (!searched_) {
    image_ = part;
    anchor_ = valid_utf8(part.path.substr(kImagePrefix.size()));
  }
}

void RecordedKernel::find_symbols() {
  searched_ = true;
  // Each boot puts the kernel somewhere else, so without this address any name might be wrong.
  if (image_.anchor == 0) return;
  std::string text;
  if (!image_.build_id.empty()) {
    text = kernel_symbols_of(image_.build_id, image_.release, finder_, own_symbols_);
  } else if (image_.from_this_machine || image_.release.empty()) {
    text = read_file(own_symbols_).value_or("");
  }
  const std::optional<std::uint64_t> anchor = kernel_symbol_address(text, anchor_);
  if (!anchor) return;
  // A file that was not finished says nothing of its kernel but where that began and ended.
  const std::uint64_t end = image_.start + image_.size;
  if (image_.build_id.empty() && !image_.from_this_machine &&
      (anchor != image_.anchor || (kernel_symbol_address(text, "_etext") != end &&
                                   kernel_symbol_address(text, "_edata") != end))) {
    return;
  }
  slide_ = *anchor - image_.anchor;
  symbols_ = std::make_unique<KernelSymbols>(text);
}

std::string_view RecordedKernel::unnamed(std::string_view module, const std::string& build_id,
                                         std::uint64_t offset) {
  const auto [entry, is_new] =
      names_.try_emplace(fmt::format("{}{:x}", unnamed_prefix(module), offset));
  if (is_new) entry->second = KernelPlace{std::string(module), build_id, FileAddress{offset}};
  return entry->first;
}

std::string_view RecordedKernel::name_at(std::uint64_t address) {
  if (!searched_) find_symbols();
  const auto after = parts_.upper_bound(address);
  const KernelPart* part = after == parts_.begin() ? nullptr : &std::prev(after)->second;
  if (part != nullptr && address - part->start >= part->size) part = nullptr;
  // What the kernel generates, such as a BPF program, comes with its name in place of a path.
  if (part != nullptr && !part->path.starts_with('/') && !part->path.starts_with('[')) {
    return names_.try_emplace(part->path).first->first;
  }

  const bool in_image =
      part == nullptr && image_.anchor != 0 && address - image_.anchor < kLargestImage;
  // Modules move by themselves, so their symbols hold only if these are of the same boot.
  if (symbols_ && (in_image || slide_ == 0)) {
    const std::string_view name = symbols_->function_at(ProcessAddress{address + slide_});
    if (!name.empty()) return name;
  }
  if (part != nullptr) return unnamed(part->path, part->build_id, address - part->start);
  if (in_image) return unnamed("[kernel]", image_.build_id, address - image_.anchor);
  return "[unknown]";
}

const KernelPlace* RecordedKernel::place_of(std::string_view name) const {
  const auto found = names_.find(name);
  return found != names_.end() && found->second ? &*found->second : nullptr;
}

}  // namespace dwell
