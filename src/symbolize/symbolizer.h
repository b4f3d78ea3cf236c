// Addresses to frames. No damage in a file throws: it costs that module its names and gives one
// warning. Each object serves one thread at a time, and callers ask once per distinct address.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/ids.h"
#include "binary/debug_files.h"
#include "binary/elf_file.h"

namespace dwell {

struct SourceFrame {
  std::string function;  // Demangled and bare: no parameters, return type or clone suffix.
  std::string file;      // Empty if unknown.
  std::uint32_t line = 0;
};

class ModuleSymbolizer {
 public:
  // `binary` is null if only a debug file can be had. Nothing is read until it is needed.
  ModuleSymbolizer(ModuleOrigin origin, std::unique_ptr<ElfFile> binary, DebugSearch search);
  ~ModuleSymbolizer();

  // The function first, then those inlined into it, outermost first. Empty if it has no name.
  // For a return address, pass the address before it.
  std::vector<SourceFrame> frames_at(FileAddress address);

  // The variable that holds the address, as "name" or "name+0x28".
  std::optional<std::string> variable_at(FileAddress address);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

class KernelSymbols {
 public:
  // From text in the form of /proc/kallsyms.
  explicit KernelSymbols(std::string_view kallsyms);
  ~KernelSymbols();

  // False if the kernel hid its addresses from this user.
  bool usable() const;
  // Without a compiler's suffix such as .isra.0; empty if unknown.
  std::string_view function_at(ProcessAddress address) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// A perf-PID.map file, which grows while its process runs.
class JitMap {
 public:
  JitMap(Fd file, std::string name);
  ~JitMap();

  // Reads the lines that were added since the last call. Returns whether there were any.
  bool refresh();
  // By the last line that covers the address; empty if none does.
  std::string_view function_at(ProcessAddress address) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
