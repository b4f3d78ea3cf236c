#include "ingest/chunk.h"

#include "ingest/hash.h"

namespace dwell {

std::uint64_t UnwoundStack::hash() const {
  ListHash hash;
  hash.add(static_cast<std::uint64_t>(cut));
  hash.add_all(user);
  hash.add_all(kernel);
  hash.add_all(named);
  hash.add_all(kernel_function);
  hash.add_all(placeholder);
  return hash.value();
}

StackIndex Chunk::add(const UnwoundStack& stack) {
  const auto [entry, is_new] =
      stack_by_hash_.try_emplace(stack.hash(), static_cast<StackIndex>(stacks.size()));
  if (is_new) {
    stacks.push_back(stack);
    stack_bytes_ += sizeof stack + stack.user.size() * sizeof stack.user[0] +
                    stack.sources.size() * sizeof stack.sources[0] +
                    stack.kernel.size() * sizeof stack.kernel[0] +
                    stack.named.size() * sizeof(void*);
  }
  return entry->second;
}

std::size_t Chunk::bytes() const {
  return stack_bytes_ + label_bytes + samples.size() * sizeof(Sample) +
         waits.size() * sizeof(Wait) + locks.size() * sizeof(Lock) +
         threads.size() * sizeof(ThreadRow) + trace.bytes();
}

}  // namespace dwell
