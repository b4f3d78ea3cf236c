// The call chains in CTF events. The format keeps neither symbols nor whole mappings, so a frame is
// named by its address.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "read/ctf/fields.h"
#include "read/import.h"

namespace dwell::ctf {

class Chains {
 public:
  explicit Chains(FrameTable& frames) : frames_(frames) {}

  // Valid until the next call. Null if the event has none.
  const RawStack* stack_of(const Layout& layout, const EventFields& fields);

 private:
  void add_list(const EventFields& fields, FieldIndex index, bool in_kernel);
  void add(std::uint64_t address, bool in_kernel);

  FrameTable& frames_;
  std::unordered_map<std::uint64_t, const NamedFrame*> by_address_;
  std::vector<std::uint64_t> addresses_;
  std::vector<const NamedFrame*> named_;
  RawStack stack_;
};

}  // namespace dwell::ctf
