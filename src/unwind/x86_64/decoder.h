// Instructions, reduced to what they do to the stack and to the flow of control.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/registers.h"
#include "binary/elf_file.h"

namespace dwell::x86_64 {

struct Instruction {
  enum class Op : std::uint8_t {
    other,  // Of which only `written` is known.
    padding,
    move,   // to = from + offset
    load,   // to = [from + offset]
    store,  // [to + offset] = from
    align,  // to &= offset
    push,   // `from`, or something that is no register.
    pop,    // Into `to`, or likewise.
    leave,
    call,
    jump,
    branch,
    ret,
    trap,  // Nothing follows it.
  };
  Op op = Op::other;
  std::uint64_t address = 0;
  std::uint64_t next = 0;
  std::optional<Reg> to, from;
  std::int64_t offset = 0;
  std::optional<std::uint64_t> target;  // Of a direct call, jump or branch.
  bool through_slot = false;            // Its operand is at a fixed address, as in a PLT.
  std::uint32_t written = 0;            // A bit for each Reg.
};

// Keeps the pages that it has read, so it should live for one analysis only.
class Decoder {
 public:
  explicit Decoder(const ElfFile& binary) : binary_(binary) {}

  std::optional<Instruction> at(std::uint64_t address);
  // Whether the bytes at `address` are these: two hex digits each, or ".." for any, with spaces.
  bool matches(std::uint64_t address, std::string_view pattern);

 private:
  Bytes bytes_at(std::uint64_t address);

  const ElfFile& binary_;
  std::unordered_map<std::uint64_t, std::vector<std::byte>> pages_;
};

}  // namespace dwell::x86_64
