// Applies one rule to one frame.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "unwind/rule.h"
#include "unwind/unwind.h"

namespace dwell {

// The bytes of a stack, by their addresses in the process.
struct StackCopy {
  std::uint64_t start = 0;
  Bytes bytes;

  std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    const std::uint64_t offset = address - start;
    if (offset >= bytes.size() || bytes.size() - offset < 8) return std::nullopt;
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return word;
  }
};

// A value, or why there is none.
struct Recovered {
  std::uint64_t value = 0;
  std::optional<Stop> failure;

  static Recovered from(std::optional<std::uint64_t> known, Stop otherwise) {
    return known ? Recovered{*known} : Recovered{0, otherwise};
  }
};

// A frame always has an ip and an sp.
struct Frame {
  Registers registers;
  bool after_call = false;  // Its ip is a return address, not the place where it was interrupted.

  std::uint64_t ip() const { return registers.get(Reg::ip).value_or(0); }
  std::uint64_t sp() const { return registers.get(Reg::sp).value_or(0); }
};

// Fills in `caller`, or says why it cannot.
std::optional<Stop> step(const Rule& rule, const StackCopy& stack, const Frame& frame,
                         Frame& caller);

}  // namespace dwell
