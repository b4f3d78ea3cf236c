#include "ingest/chunk.h"

#include "ingest/hash.h"

namespace dwell {

std::uint64_t UnwoundStack::hash() const {
  ListHash hash;
  hash.add(user.size() << 8 | static_cast<std::uint64_t>(cut));
  for (const Frame& frame : user) {
    hash.add(reinterpret_cast<std::uintptr_t>(frame.source));
    hash.add(raw(frame.address));
  }
  for (const std::uint64_t address : kernel) hash.add(address);
  for (const NamedFrame* frame : named) hash.add(reinterpret_cast<std::uintptr_t>(frame));
  hash.add(std::hash<std::string>{}(kernel_function));
  hash.add(std::hash<std::string>{}(placeholder));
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
