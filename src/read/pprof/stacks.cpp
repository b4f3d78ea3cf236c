#include "read/pprof/stacks.h"

#include <fmt/core.h>

#include "model/frame_names.h"

namespace dwell::pprof {
namespace {

constexpr std::size_t kDeepestStack = 65'536;
// One byte of the file repeats a name of any length, and a recording spells each stack out.
constexpr std::size_t kMostNameBytes = std::size_t{16} << 20;
// A profile that was merged from several processes has mappings that overlap. So each gets a place
// of its own, of this many bits, in an address space that is made up.
constexpr int kPlaceBits = 32;
constexpr std::size_t kMostPlaces = 30'000;

bool is_kernel(std::string_view module) {
  return module.starts_with("[kernel") || module.ends_with(".ko") ||
         module.substr(module.rfind('/') + 1).starts_with("vmlinux");
}

bool contains(const MappingEntry* mapping, std::uint64_t address) {
  return mapping != nullptr && address >= mapping->start && address < mapping->limit;
}

}  // namespace

void StackMaker::begin_thread(Pid pid) {
  pid_ = pid;
  mapped_.clear();
}

RawStack StackMaker::make(std::span<const std::uint64_t> locations) {
  dangling_ = false;
  if (locations.size() <= kDeepestStack && find_addresses(locations)) {
    return {.user_addresses = addresses_};
  }
  named_.clear();
  std::size_t name_bytes = 0;
  for (const std::uint64_t id : locations) {
    dangling_ |= !contents_.locations.contains(id);
    const std::vector<const NamedFrame*>& frames = frames_at(id);
    for (const NamedFrame* frame : frames) name_bytes += frame->name.size();
    if (named_.size() + frames.size() > kDeepestStack || name_bytes > kMostNameBytes) {
      return {.named = named_, .truncated = true};
    }
    named_.insert(named_.end(), frames.begin(), frames.end());
  }
  return {.named = named_};
}

const MappingEntry* StackMaker::mapping_of(const LocationEntry& entry) const {
  const auto found = contents_.mappings.find(entry.mapping);
  return entry.mapping != 0 && found != contents_.mappings.end() ? &found->second : nullptr;
}

// A stack without any name goes to the symbolizer, if build ids say which binaries it is of.
bool StackMaker::find_addresses(std::span<const std::uint64_t> locations) {
  // The pipeline takes the mappings of the pid -1 for the kernel's.
  if (raw(pid_) < 0) return false;
  addresses_.clear();
  for (const std::uint64_t id : locations) {
    const auto found = contents_.locations.find(id);
    if (found == contents_.locations.end() || !found->second.lines.empty()) return false;
    const std::uint64_t address = found->second.address;
    const MappingEntry* mapping = mapping_of(found->second);
    if (!contains(mapping, address)) return false;
    const std::string_view path = contents_.string(mapping->file);
    const std::string_view build_id = contents_.string(mapping->build_id);
    const std::uint64_t size = mapping->limit - mapping->start;
    if (build_id.empty() || path.empty() || is_kernel(path) || size >> kPlaceBits != 0 ||
        mapping->position >= kMostPlaces) {
      return false;
    }
    const std::uint64_t start = (mapping->position + 1) << kPlaceBits;
    if (mapped_.insert(mapping->position).second) {
      import_.sink().on(Mapping{.pid = pid_,
                                .start = ProcessAddress{start},
                                .size = size,
                                .offset = FileOffset{mapping->offset},
                                .executable = true,
                                .path = path,
                                .build_id = build_id});
    }
    // A caller's address lies within its call already, and the pipeline expects the one after.
    addresses_.push_back(start + (address - mapping->start) + (addresses_.empty() ? 0 : 1));
  }
  return !addresses_.empty();
}

const std::vector<const NamedFrame*>& StackMaker::frames_at(std::uint64_t id) {
  std::vector<const NamedFrame*>& frames = frames_[id];
  if (!frames.empty()) return frames;
  static const LocationEntry missing;
  const auto found = contents_.locations.find(id);
  const LocationEntry& entry = found != contents_.locations.end() ? found->second : missing;

  NamedFrame place;
  if (const MappingEntry* mapping = mapping_of(entry)) {
    place.module = contents_.string(mapping->file);
    place.build_id = contents_.string(mapping->build_id);
    place.kernel = is_kernel(place.module);
    if (contains(mapping, entry.address)) {
      place.address = FileAddress{entry.address - mapping->start + mapping->offset};
    }
  }
  if (!place.address && entry.address != 0) place.address = FileAddress{entry.address};
  for (const auto& [function_id, line] : entry.lines) {
    NamedFrame frame = place;
    if (const auto at = contents_.functions.find(function_id); at != contents_.functions.end()) {
      const FunctionEntry& function = at->second;
      frame.name = contents_.string(function.name != 0 ? function.name : function.system_name);
      frame.file = contents_.string(function.file);
    }
    if (frame_names::is_marked_as_kernel(frame.name)) {
      frame.name.resize(frame.name.size() - frame_names::kKernelSuffix.size());
      frame.kernel = true;
    }
    frame.line = line <= UINT32_MAX ? static_cast<std::uint32_t>(line) : 0;
    frames.push_back(import_.frames().intern(std::move(frame)));
  }
  if (!frames.empty()) return frames;
  // Without a module, the address is all that tells one such frame from another.
  if (place.module.empty() && entry.address != 0) place.name = fmt::format("{:#x}", entry.address);
  frames.push_back(import_.frames().intern(std::move(place)));
  return frames;
}

}  // namespace dwell::pprof
