#include "ingest/resymbolize.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>

#include "binary/kernel_files.h"
#include "binary/load_segments.h"
#include "ingest/locations.h"
#include "ingest/recorded_kernel.h"
#include "ingest/renaming.h"
#include "model/frame_names.h"
#include "symbolize/symbolizer.h"

namespace dwell {
namespace {

using FrameLookup = std::function<std::vector<SourceFrame>(std::uint64_t address)>;

// Its sections all begin at 0, so an address does not tell its symbols apart.
bool is_kernel_module(std::string_view path) {
  return path.ends_with(".ko") || path.find(".ko.") != std::string_view::npos;
}

// For an imported kernel, whose addresses count from the symbol `anchor`.
FrameLookup kernel_lookup(const std::string& build_id, const std::string& anchor,
                          const DebugSearch& search) {
  const std::string text =
      kernel_symbols_of(build_id, "", BinaryFinder({.debug = search}), "/proc/kallsyms");
  const std::optional<std::uint64_t> base = kernel_symbol_address(text, anchor);
  if (!base) return {};
  return [base = *base, symbols = std::make_shared<KernelSymbols>(text)](std::uint64_t offset) {
    const std::string name(symbols->function_at(ProcessAddress{base + offset}));
    std::vector<SourceFrame> frames;
    if (!name.empty()) frames.push_back({name + std::string(frame_names::kKernelSuffix)});
    return frames;
  };
}

FrameLookup lookup_by_offset(const ModuleOrigin& origin,
                             const std::shared_ptr<ModuleSymbolizer>& symbolizer,
                             const DebugSearch& search) {
  const std::unique_ptr<ElfFile> file = find_debug_file(origin, nullptr, search);
  if (!file) return {};
  return [symbolizer, segments = load_segments(*file)](std::uint64_t offset) {
    for (const LoadSegment& segment : segments) {
      if (!segment.executable || offset - segment.offset >= segment.size) continue;
      return symbolizer->frames_at(FileAddress{offset - segment.offset + segment.address});
    }
    return std::vector<SourceFrame>();
  };
}

class Resymbolizer {
 public:
  Resymbolizer(const Recording& recording, const DebugSearch& search)
      : recording_(recording), search_(search) {}

  void name_module(std::int64_t module, const ModuleOrigin& origin) {
    const FrameLookup frames_at = lookup_for(module, origin);
    // A frame that has its line came from debug information already.
    const Result rows = recording_.query(
        "SELECT location_id, address, name FROM locations JOIN frames USING (location_id) "
        "WHERE module_id = $1 AND address IS NOT NULL AND depth = 0 AND file IS NULL "
        "ORDER BY address",
        {module});
    const std::string prefix = unnamed_prefix(origin.path);
    std::size_t still_unnamed = 0;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const bool unnamed = rows.text(row, 2).starts_with(prefix);
      std::vector<SourceFrame> frames;
      if (frames_at) frames = frames_at(static_cast<std::uint64_t>(rows.integer(row, 1)));
      if (frames.empty() || (!unnamed && frames.front().file.empty())) {
        still_unnamed += unnamed ? 1 : 0;
        continue;
      }
      ++(unnamed ? result_.named_frames : result_.improved_frames);
      locations_.push_back({.id = static_cast<LocationId>(rows.integer(row, 0)),
                            .frames = frame_rows(std::move(frames))});
    }
    if (still_unnamed > 0) result_.missing.push_back({origin.path, origin.build_id, still_unnamed});
  }

  Resymbolized finish() {
    result_.named_locks = locks_.size();
    std::stable_sort(
        result_.missing.begin(), result_.missing.end(),
        [](const auto& left, const auto& right) { return left.frames > right.frames; });
    if (locations_.empty() && locks_.empty()) return result_;
    Revision revision = rename_locations(recording_, std::move(locations_));
    revision.locks = std::move(locks_);
    // A link to the recording should stay one.
    const std::unique_ptr<char, void (*)(void*)> real(realpath(recording_.path().c_str(), nullptr),
                                                      std::free);
    revise_recording(real ? real.get() : recording_.path(), revision);
    return result_;
  }

 private:
  // Empty if there is nothing to name the module by. Its path is another machine's, and a
  // stranger's text: nothing is opened by it.
  FrameLookup lookup_for(std::int64_t module, const ModuleOrigin& origin) {
    if (origin.build_id.empty()) return {};
    if (origin.path == "[kernel]") {
      return kernel_lookup(origin.build_id,
                           recording_.meta(std::string(kKernelAnchorKey)).value_or(""), search_);
    }
    if (is_kernel_module(origin.path)) return {};
    const auto symbolizer = std::make_shared<ModuleSymbolizer>(origin, nullptr, search_);
    if (recording_.meta(file_offsets_key(origin.build_id))) {
      return lookup_by_offset(origin, symbolizer, search_);
    }
    name_locks(module, *symbolizer);
    return
        [symbolizer](std::uint64_t address) { return symbolizer->frames_at(FileAddress{address}); };
  }

  void name_locks(std::int64_t module, ModuleSymbolizer& symbolizer) {
    const Result rows = recording_.query(
        "SELECT lock_id, module_address FROM locks WHERE module_id = $1 AND name IS NULL",
        {module});
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (auto name = symbolizer.variable_at(static_cast<FileAddress>(rows.integer(row, 1)))) {
        locks_.push_back(
            {.id = static_cast<LockId>(rows.integer(row, 0)), .name = std::move(name)});
      }
    }
  }

  const Recording& recording_;
  const DebugSearch& search_;
  std::vector<LocationRow> locations_;
  std::vector<LockRow> locks_;
  Resymbolized result_;
};

}  // namespace

Resymbolized resymbolize(const std::string& path, const DebugSearch& search) {
  const Recording recording(path);
  Resymbolizer resymbolizer(recording, search);
  const Result modules =
      recording.query("SELECT module_id, path, build_id FROM modules ORDER BY 1");
  for (std::size_t row = 0; row < modules.rows(); ++row) {
    resymbolizer.name_module(modules.integer(row, 0), {std::string(modules.text(row, 1)),
                                                       std::string(modules.text(row, 2))});
  }
  return resymbolizer.finish();
}

}  // namespace dwell
