// Notices that a library has taken the place of another. If the two are of one size, nothing in a
// thread's status changes, and reading all mappings for each stack would cost too much. So this
// keeps the start of each file, which holds its build id, and compares those that a stack touches.
#pragma once

#include <cstdint>
#include <vector>

#include "os/procfs.h"
#include "record/rootless/snapshot.h"

namespace dwell::rootless {

class LoadedLibraries {
 public:
  // `lines` are all the mappings, by address. The program itself, whose code begins at
  // `program_code`, cannot be unloaded. Both calls read the process through the thread `tid`.
  void note(Tid tid, const std::vector<MapsLine>& lines, std::uint64_t program_code);
  // Whether the stack may have a frame in a library that is no longer the one that was noted.
  bool any_replaced(Tid tid, const Snapshot& stack) const;

 private:
  struct Library {
    std::uint64_t code_start = 0;
    std::uint64_t code_end = 0;
    std::uint64_t file_start = 0;
    std::vector<std::byte> head;
  };

  const Library* library_at(std::uint64_t address) const;

  std::vector<Library> libraries_;  // By address.
};

}  // namespace dwell::rootless
