#include "read/kernel/saved_stack.h"

namespace dwell::timeline {
namespace {

template <class Item>
void move_into(std::vector<Item>& owner, std::span<const Item>& items) {
  owner.assign(items.begin(), items.end());
  items = owner;
}

}  // namespace

SavedStack::SavedStack(const RawStack* stack) {
  if (stack == nullptr) return;
  const auto copy = std::make_shared<Copy>(Copy{*stack});
  move_into(copy->user_bytes, copy->stack.user_bytes);
  move_into(copy->user_addresses, copy->stack.user_addresses);
  move_into(copy->kernel_addresses, copy->stack.kernel_addresses);
  move_into(copy->named, copy->stack.named);
  copy->stack.kernel_function = copy->kernel_function = stack->kernel_function;
  copy->stack.placeholder = copy->placeholder = stack->placeholder;
  copy_ = copy;
}

std::size_t SavedStack::bytes() const {
  if (empty()) return 0;
  const std::size_t frames =
      copy_->user_addresses.size() + copy_->kernel_addresses.size() + copy_->named.size();
  return sizeof(Copy) + copy_->user_bytes.size() + frames * sizeof(std::uint64_t);
}

bool has_kernel_callers(const RawStack& stack) {
  return stack.kernel_addresses.size() > 1 || (stack.named.size() > 1 && stack.named[1]->kernel);
}

RawStack user_part_of(RawStack stack) {
  stack.kernel_addresses = {};
  stack.kernel_function = {};
  while (!stack.named.empty() && stack.named.front()->kernel) stack.named = stack.named.subspan(1);
  return stack;
}

bool has_user_part(const RawStack& stack) {
  return stack.registers.get(Reg::ip) || !stack.user_addresses.empty() ||
         (!stack.named.empty() && !stack.named.back()->kernel);
}

}  // namespace dwell::timeline
