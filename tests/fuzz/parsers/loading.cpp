// Programs as their loader sees them: in memory, and with the libraries that they ask for.
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/embedded.h"
#include "base/error.h"
#include "binary/memory_image.h"
#include "doctor/needs.h"
#include "fuzz/parsers/elf_image.h"
#include "fuzz/parsers/parsers.h"

DWELL_EMBEDDED(fuzz_needy)

namespace dwell::test {
namespace {

// The input is all the memory that a process has, and begins with an ELF header.
std::size_t run_memory_image(std::string_view input) {
  constexpr off_t kBase = 0x10000, kLargestImage = (off_t{2} << 30) + (1 << 20);
  const Fd memory(memfd_create("fuzz", MFD_CLOEXEC));
  DWELL_CHECK(pwrite(memory.get(), input.data(), input.size(), kBase) == std::ssize(input));
  Fd image = rebuild_loaded_elf(memory, ProcessAddress{kBase});
  if (!image) return 0;
  DWELL_CHECK(lseek(image.get(), 0, SEEK_END) <= kLargestImage);
  try {
    const auto file = ElfFile::open(std::move(image), "fuzz");
    return file->has_section(".dynsym") ? file->build_id().size() : 0;
  } catch (const Error&) {
    return 0;
  }
}

std::string as_loaded(std::string_view file) {
  ByteCursor headers(bytes_in(file));
  const auto header = headers.read<Elf64_Ehdr>();
  std::string memory;
  for (int i = 0; i < header.e_phnum; ++i) {
    const auto segment = headers.read<Elf64_Phdr>();
    if (segment.p_type != PT_LOAD) continue;
    memory.resize(segment.p_vaddr);
    memory += file.substr(segment.p_offset, segment.p_filesz);
  }
  return memory;
}

std::size_t run_needs(std::string_view input) {
  try {
    const doctor::Needs needs = doctor::needs_of(*elf_of(input), "/origin");
    return std::min(needs.libraries.size(), needs.runpath.size());
  } catch (const Error&) {
    return 0;
  }
}

// As LD_LIBRARY_PATH, as ld.so.conf, and as a script.
std::size_t run_search_paths(std::string_view input) {
  const doctor::Folders folders = doctor::folders_in(std::string(input), "/a/$ORIGIN");
  for (const std::string& folder : folders) {
    DWELL_CHECK(!folder.empty() && folder.find_first_of(":\n") == std::string::npos);
  }
  const std::vector<doctor::ConfiguredPath> paths = doctor::parse_loader_config(input);
  for (const doctor::ConfiguredPath& entry : paths) {
    DWELL_CHECK(entry.is_include || entry.path.starts_with('/'));
  }
  const std::string_view interpreter = doctor::interpreter_of(input).value_or("");
  DWELL_CHECK(interpreter.find('\n') == std::string_view::npos);
  return (folders.size() > 1 ? 1 : 0) + paths.size() + interpreter.size();
}

}  // namespace

FuzzedParser memory_image_parser() {
  return {run_memory_image, {as_loaded(embedded_fuzz_dwarf5())}};
}

FuzzedParser needs_parser() { return {run_needs, {std::string(embedded_fuzz_needy())}}; }

FuzzedParser search_paths_parser() {
  return {run_search_paths,
          {"$ORIGIN/../lib::${ORIGIN}", "/usr/lib # a\ninclude ld.so.conf.d/*.conf\n",
           "#!/usr/bin/env -S python3 -u\n"}};
}

}  // namespace dwell::test
