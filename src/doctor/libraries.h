// The libraries that a binary needs, found as its loader would find them. ldd is not used, since it
// runs the loader that the binary names, and the binary may be a stranger's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace dwell::doctor {

struct Library {
  std::string path;               // Or the name that was asked for, if it was not found...
  std::unique_ptr<ElfFile> file;  // ...and then this is null.
};

// The binary itself, its libraries in the order of loading, and the loader.
std::vector<Library> with_libraries(Library binary);

}  // namespace dwell::doctor
