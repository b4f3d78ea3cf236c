// Where the names for a piece of code come from. Never changed once made, so both threads read it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "base/fd.h"
#include "base/ids.h"
#include "base/time.h"
#include "binary/debug_files.h"
#include "binary/elf_file.h"

namespace dwell {

// A file that was opened while its process ran.
class HeldFile {
 public:
  HeldFile() = default;
  explicit HeldFile(Fd file);

  explicit operator bool() const { return static_cast<bool>(file_); }
  // False once it has been overwritten in place, as `cp` does.
  bool intact() const;
  // Whether it was made or written after this wall-clock time.
  bool newer_than(Nanos realtime) const;
  // Null, with a warning, if it is absent, overwritten or no ELF file.
  std::unique_ptr<ElfFile> read_elf(const std::string& name) const;

 private:
  Fd file_;
  std::int64_t size_ = 0;
  Nanos written_ = 0;
  Nanos changed_ = 0;
};

// Finds a process's perf-PID.map, also after the process and its namespaces have gone.
class JitMapFinder {
 public:
  // A map last written before `born` (wall-clock time) is that of an earlier process.
  JitMapFinder(Pid pid, Nanos born);
  // For a process of an imported file, in the folder that was its /tmp. That may be invalid.
  JitMapFinder(Fd folder, Pid pid);

  // As the process names it.
  std::string path() const { return "/tmp/" + name_; }
  // No descriptor if there is none yet, or one that cannot be trusted.
  Fd open() const;

 private:
  Fd folder_;
  std::string name_;
  uid_t owner_ = 0;
  Nanos born_ = 0;
};

struct CodeSource {
  ModuleOrigin origin;  // With a build id only if an imported file gave one.
  HeldFile file;
  std::optional<JitMapFinder> jit;  // For generated code, in place of the file.
  // An imported file names it, and it was not found. Its addresses are offsets in the file.
  bool missing = false;

  std::unique_ptr<ElfFile> read_elf() const {
    return jit || missing ? nullptr : file.read_elf(origin.path);
  }
};

}  // namespace dwell
