// A stack that is kept until the time that it stands for is known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/events.h"

namespace dwell::timeline {

class SavedStack {
 public:
  SavedStack() = default;
  // Without a stack it is empty.
  explicit SavedStack(const RawStack* stack);

  bool empty() const { return copy_ == nullptr; }
  // Valid while this object lives. An empty one becomes [no stack].
  RawStack view() const { return empty() ? RawStack{} : copy_->stack; }
  std::size_t bytes() const;

 private:
  struct Copy {
    RawStack stack;
    std::vector<std::byte> user_bytes;
    std::vector<std::uint64_t> user_addresses;
    std::vector<std::uint64_t> kernel_addresses;
    std::vector<const NamedFrame*> named;
    std::string kernel_function;
    std::string placeholder;
  };
  std::shared_ptr<const Copy> copy_;
};

// Whether it has more of the kernel than the tracepoint's own address.
bool has_kernel_callers(const RawStack& stack);

RawStack user_part_of(RawStack stack);
bool has_user_part(const RawStack& stack);

}  // namespace dwell::timeline
