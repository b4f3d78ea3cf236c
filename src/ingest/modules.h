// The binaries that processes have mapped, each opened once however many processes use it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "binary/load_segments.h"
#include "ingest/code_source.h"
#include "model/events.h"
#include "unwind/unwind.h"

namespace dwell {

// The unwinding thread's view of a binary, or of one process's generated code. The file is parsed
// only when a stack passes through it.
class Module {
 public:
  Module(std::shared_ptr<const CodeSource> source, std::vector<std::string> debug_directories);
  // `open` is called when the source is first needed.
  Module(std::function<CodeSource()> open, std::vector<std::string> debug_directories,
         bool generated = false);

  const std::shared_ptr<const CodeSource>& source();
  bool is_generated() const { return generated_; }
  // How often code() was called.
  std::uint64_t uses() const { return uses_; }

  // For a mapping of the module. Without a file, the bias leads to file offsets, and for generated
  // code it is 0.
  Code code(ProcessAddress start, std::uint64_t size, FileOffset offset);
  // Whether a writable segment holds the address. Call code() first.
  bool has_variable_at(FileAddress address) const;

 private:
  void load();

  std::shared_ptr<const CodeSource> source_;
  std::function<CodeSource()> open_;
  std::vector<std::string> debug_directories_;
  bool generated_;
  bool loaded_ = false;
  std::uint64_t uses_ = 0;
  std::unique_ptr<ElfFile> elf_;
  std::unique_ptr<RuleTable> rules_;
  std::vector<LoadSegment> code_, variables_;
};

class Modules {
 public:
  explicit Modules(std::vector<std::string> debug_directories);

  // Opens the file of an executable mapping at once, since the process may be about to end.
  // If it has, the next of its `lineage` (itself, then its ancestors) may be in the same container.
  // `mapped_at` is the wall-clock time of the mapping, if known.
  std::shared_ptr<Module> of_file(const Mapping& mapping, std::span<const Pid> lineage,
                                  std::optional<Nanos> mapped_at);
  static std::shared_ptr<Module> of_generated_code(Pid pid, Nanos born);

  // Closes modules that nothing has mapped for a while. Call about once a second.
  void close_unused();

 private:
  struct Entry {
    std::shared_ptr<Module> module;
    // An open file keeps its inode number from being reused. A copy does not, so it stands for the
    // number only while the process that it was taken from runs.
    std::optional<Pid> copied_from;
    unsigned idle_rounds = 0;
  };

  static bool still_valid(const Entry& entry);

  std::vector<std::string> debug_directories_;
  // The path is in the key because btrfs gives all its subvolumes one device number here.
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::string>, Entry> entries_;
};

}  // namespace dwell
