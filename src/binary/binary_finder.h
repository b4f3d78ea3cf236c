// Finds the binaries that a recording from another tool names. Their processes are long gone, and
// perhaps ran on another machine, so what lies at a path here is never taken on trust.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/fd.h"
#include "binary/debug_files.h"

namespace dwell {

struct BinarySearch {
  std::vector<std::string> roots;  // From --sysroot.
  std::string build_id_cache;      // perf's, ~/.debug as a rule.
  DebugSearch debug;
};

struct WantedBinary {
  std::string path;
  std::string build_id;     // In hex; may be empty.
  std::uint64_t inode = 0;  // 0 if unknown.
};

class BinaryFinder {
 public:
  struct Found {
    Fd file;                         // Invalid if there is none.
    std::shared_ptr<const Fd> root;  // Where its debug file may lie, besides our own root.
  };

  explicit BinaryFinder(BinarySearch search);

  // With a build id, any file that has it: the binary, or else its debug file. Without one, the
  // file at its path below a root, or at its path here if that has the same inode number.
  Found find(const WantedBinary& wanted) const;

  // One of the files that perf's cache keeps for a build id: "elf", "vdso", "kallsyms".
  Fd in_cache(const std::string& build_id, const std::string& name) const;
  const std::vector<std::shared_ptr<const Fd>>& roots() const { return roots_; }
  const DebugSearch& debug() const { return search_.debug; }

 private:
  Fd find_by_id_alone(const WantedBinary& wanted, const std::shared_ptr<const Fd>& root) const;

  BinarySearch search_;
  std::vector<std::shared_ptr<const Fd>> roots_;
};

}  // namespace dwell
