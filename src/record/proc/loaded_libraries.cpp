#include "record/proc/loaded_libraries.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "record/rootless/stack_reader.h"

namespace dwell::rootless {
namespace {

// Linkers put the build id just after the program headers.
constexpr std::size_t kHeadBytes = 1024;

std::vector<std::byte> head_at(Tid tid, std::uint64_t address) {
  return copy_stack(tid, address, address + kHeadBytes, kHeadBytes);
}

}  // namespace

void LoadedLibraries::note(Tid tid, const std::vector<MapsLine>& lines,
                           std::uint64_t program_code) {
  libraries_.clear();
  const MapsLine* first = nullptr;
  for (const MapsLine& line : lines) {
    if (line.inode == 0 || line.shared) continue;
    if (raw(line.offset) == 0) first = &line;
    const std::uint64_t start = raw(line.start);
    if (!line.executable || program_code - start < line.size) continue;
    if (first == nullptr || first->inode != line.inode) continue;
    std::vector<std::byte> head = head_at(tid, raw(first->start));
    // In any other file, those bytes may be data that changes.
    if (head.size() < SELFMAG || std::memcmp(head.data(), ELFMAG, SELFMAG) != 0) continue;
    libraries_.push_back({start, start + line.size, raw(first->start), std::move(head)});
  }
}

const LoadedLibraries::Library* LoadedLibraries::library_at(std::uint64_t address) const {
  if (libraries_.empty() || address < libraries_.front().code_start) return nullptr;
  const auto found = std::ranges::upper_bound(libraries_, address, {}, &Library::code_end);
  return found != libraries_.end() && found->code_start <= address ? &*found : nullptr;
}

bool LoadedLibraries::any_replaced(Tid tid, const Snapshot& stack) const {
  std::vector<const Library*> touched;
  const auto consider = [&](std::uint64_t address) {
    const Library* library = library_at(address);
    if (library != nullptr && std::ranges::find(touched, library) == touched.end()) {
      touched.push_back(library);
    }
  };
  consider(stack.registers.get(Reg::ip).value_or(0));
  std::uint64_t word = 0;
  for (std::size_t at = 0; at + sizeof word <= stack.bytes.size(); at += sizeof word) {
    std::memcpy(&word, &stack.bytes[at], sizeof word);
    consider(word);
  }
  return std::ranges::any_of(touched, [&](const Library* library) {
    // One that is merely gone was still there when the stack was taken.
    const std::vector<std::byte> head = head_at(tid, library->file_start);
    return !head.empty() && head != library->head;
  });
}

}  // namespace dwell::rootless
