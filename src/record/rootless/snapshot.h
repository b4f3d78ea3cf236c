// What one look at a thread found. The bytes stay in memory until they are unwound.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/registers.h"
#include "base/time.h"
#include "model/state.h"
#include "model/syscalls.h"

namespace dwell::rootless {

struct Snapshot {
  Nanos ts = 0;
  Registers registers;  // Empty if the kernel refused to show the stack.
  std::vector<std::byte> bytes;
  std::optional<Syscall> syscall;
  // These two are read after the stack, so a short wait may have ended by then.
  State state = State::unknown;
  std::string wchan;

  bool has_stack() const { return registers.get(Reg::ip).has_value(); }
};

using SnapshotPtr = std::shared_ptr<Snapshot>;

}  // namespace dwell::rootless
