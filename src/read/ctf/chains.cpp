#include "read/ctf/chains.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

namespace dwell::ctf {

void Chains::add(std::uint64_t address, bool in_kernel) {
  const NamedFrame*& frame = by_address_[address];
  if (frame == nullptr)
    frame = frames_.intern({.name = fmt::format("{:#x}", address), .kernel = in_kernel});
  named_.push_back(frame);
}

// perf marks where each part begins, and LTTng that a list is cut.
void Chains::add_list(const EventFields& fields, FieldIndex index, bool in_kernel) {
  addresses_.clear();
  fields.append_list(index, addresses_);
  for (const std::uint64_t address : addresses_) {
    if (address == UINT64_MAX || address == UINT32_MAX) {
      stack_.truncated = true;
    } else if (address >= PERF_CONTEXT_MAX) {
      in_kernel = address != PERF_CONTEXT_USER && address != PERF_CONTEXT_GUEST_USER;
    } else if (address != 0) {
      add(address, in_kernel);
    }
  }
}

const RawStack* Chains::stack_of(const Layout& layout, const EventFields& fields) {
  if (!layout.perf_chain && !layout.kernel_chain && !layout.user_chain && !layout.is_perf_sample) {
    return nullptr;
  }
  named_.clear();
  stack_.truncated = false;
  add_list(fields, layout.perf_chain, false);
  add_list(fields, layout.kernel_chain, true);
  add_list(fields, layout.user_chain, false);
  if (const std::int64_t ip = fields.number_at(layout.ip).value_or(0);
      ip != 0 && named_.empty() && layout.is_perf_sample) {
    add(static_cast<std::uint64_t>(ip), ip < 0);
    stack_.truncated = true;
  }
  stack_.named = named_;
  return named_.empty() ? nullptr : &stack_;
}

}  // namespace dwell::ctf
