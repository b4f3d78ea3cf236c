// How to find the caller from any instruction of one binary.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "binary/elf_file.h"

namespace dwell {

struct Rule;

// Nothing is read until the first look-up, and a function's rules are compiled when first needed.
// Damaged rules count as absent. One object serves one thread at a time, as its ElfFile does.
class RuleTable {
 public:
  // Gives the binary's separate debug file, or null. Called at most once, and only for code that
  // the binary's own rules leave out.
  using DebugFile = std::function<std::unique_ptr<ElfFile>()>;

  // `binary` must outlive the table, which reads rules and instructions from it.
  explicit RuleTable(const ElfFile& binary, DebugFile debug_file = {});
  RuleTable(const RuleTable&) = delete;
  RuleTable& operator=(const RuleTable&) = delete;
  ~RuleTable();

  // The rule for a frame at `ip`, which `after_call` says is a return address. Null if there is
  // none; else valid as long as the table.
  const Rule* find(FileAddress ip, bool after_call);

  // The rest serves to judge whether a word of the stack is a return address.

  struct Call {
    std::optional<FileAddress> target;  // Unset if it is indirect or goes through a PLT.
  };
  // The call instruction that ends at `address`, if there is one.
  std::optional<Call> call_before(FileAddress address);

  // The start of the function around `address`, if its rules say.
  std::optional<FileAddress> function_at(FileAddress address);

  enum class Reach : std::uint8_t { no, maybe, yes };
  // Whether calling `callee` can lead by jumps alone into the function that starts at `function`.
  Reach leads_to(FileAddress callee, std::optional<FileAddress> function);

  struct FrameSize {
    std::uint64_t least = 0;
    bool exact = false;
  };
  // The bytes between the stack pointer and the return address, as the prologue gives them.
  FrameSize frame_size(FileAddress ip, bool after_call);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
