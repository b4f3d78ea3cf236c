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

  struct Function {
    FileAddress start{};
    std::uint64_t size = 0;
    // The bytes between the stack pointer and the return address, as the prologue gives them.
    std::uint64_t least_frame = 0;
    std::optional<std::uint64_t> slack;  // How many more there may be; unset if any number.
  };
  // The function around `ip`, and its frame there. Of size 0 if it cannot be found.
  Function function_at(FileAddress ip, bool after_call);

  enum class Reach : std::uint8_t { no, maybe, yes };
  // Whether calling `callee` can lead into `function` by jumps alone. With a function of size 0,
  // this tells whether it can lead out of the binary.
  Reach leads_to(FileAddress callee, const Function& function);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
