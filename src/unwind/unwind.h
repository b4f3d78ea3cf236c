// Turns a thread's registers and a copy of its stack into code addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/byte_cursor.h"
#include "base/ids.h"
#include "base/registers.h"
#include "unwind/rule_table.h"

namespace dwell {

// What an executable mapping holds.
struct Code {
  RuleTable* rules = nullptr;  // Null for generated code, and for a file that cannot be read.
  std::uint64_t bias = 0;      // The ProcessAddress less the FileAddress; used only with `rules`.
};

// A process's executable mappings, the vDSO included, at the time of a stack.
class CodeMap {
 public:
  virtual ~CodeMap() = default;
  // Nothing if the address is not executable. Called about once a frame, and with arbitrary words
  // of the stack when a frame pointer has to be searched for.
  virtual std::optional<Code> code_at(ProcessAddress address) = 0;
};

enum class UnwindMode : std::uint8_t {
  automatic,  // Rules, and frame pointers or the instructions where there is no rule.
  dwarf,      // Rules alone.
  fp,         // Frame pointers alone; rules only for signal frames and start-up code.
};

enum class Stop : std::uint8_t {
  root,            // The only one that means a whole stack.
  copy_exhausted,  // The caller's frame lies outside the bytes that were copied.
  no_rule,         // Nothing says where the caller's frame is.
  no_register,     // The rule needs a register whose value is unknown.
  bad_frame,       // The caller is not code, or its frame is not above its callee's.
  too_deep,        // `out` is full.
};

struct Walk {
  std::size_t depth = 0;  // How many addresses were written.
  Stop why = Stop::no_rule;
};

// `stack` begins at the stack pointer; of the registers only ip and sp are required. Writes the
// addresses to look up, innermost first: the ip for the first frame, for a signal trampoline and
// for a frame that a signal interrupted, and the return address less one for the others.
Walk unwind(const Registers& registers, Bytes stack, CodeMap& code, UnwindMode mode,
            std::span<ProcessAddress> out);

}  // namespace dwell
