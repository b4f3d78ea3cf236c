#include "read/perf_data/sample_stacks.h"

#include <linux/perf_event.h>

#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

// The default of kernel.perf_event_max_stack.
constexpr std::size_t kUsualDeepestChain = 127;

unsigned mode_of(const Record& record) { return record.misc & PERF_RECORD_MISC_CPUMODE_MASK; }

// A writer that does not say gives user addresses, unless they lie in the kernel's half.
bool in_kernel(const Record& record, std::uint64_t ip) {
  return mode_of(record) == PERF_RECORD_MISC_KERNEL ||
         (mode_of(record) == PERF_RECORD_MISC_CPUMODE_UNKNOWN && ip >> 63 != 0);
}

std::optional<std::uint64_t> cookie_of(Bytes chain, const Layout& layout) {
  if (chain.size() < 16) return std::nullopt;
  SwappingCursor end(chain.last(16), layout.swapped);
  return end.u64() == kDeferredContext ? std::optional(end.u64()) : std::nullopt;
}

}  // namespace

void SampleStacks::add_deferred(Tid tid, const DeferredChain& chain) {
  deferred_[{tid, chain.cookie}].assign(chain.callchain.begin(), chain.callchain.end());
}

void SampleStacks::remove_deferred(Tid tid, const DeferredChain& chain) {
  deferred_.erase({tid, chain.cookie});
}

bool SampleStacks::awaits(const FileEvent& event, const Record& record,
                          const CpuSample& sample) const {
  const std::optional<std::uint64_t> cookie = cookie_of(sample.callchain, event.layout);
  return cookie && !deferred_.contains({record.tid, *cookie});
}

void SampleStacks::split_chain(const FileEvent& event, const Record& record, Bytes chain) {
  SwappingCursor cursor(chain, event.layout.swapped);
  const bool begins_in_kernel = in_kernel(record, SwappingCursor(cursor).u64());
  std::vector<std::uint64_t>* part = begins_in_kernel ? &kernel_ : &user_;
  bool continued = false;
  while (cursor.remaining() > 0) {
    const std::uint64_t entry = cursor.u64();
    if (entry == kDeferredContext) {
      const auto found = deferred_.find({record.tid, cursor.u64()});
      stack_.truncated = found == deferred_.end() || std::exchange(continued, true);
      if (stack_.truncated) return;
      cursor = SwappingCursor(found->second, event.layout.swapped);
      part = &user_;
    } else if (entry >= PERF_CONTEXT_MAX) {
      part = entry == PERF_CONTEXT_KERNEL ? &kernel_
             : entry == PERF_CONTEXT_USER ? &user_
                                          : nullptr;
    } else if (part != nullptr && entry != 0) {
      part->push_back(entry);
    }
  }
  const std::size_t limit = event.deepest_chain != 0 ? event.deepest_chain : kUsualDeepestChain;
  stack_.truncated = user_.size() + kernel_.size() == limit;
}

// The CPU keeps the calls that have not returned. They replace the user part of the chain, less
// its first address, since that part is a walk of frame pointers that the program may not have.
void SampleStacks::add_branches(const FileEvent& event, Bytes branches) {
  user_.resize(std::min<std::size_t>(user_.size(), 1));
  std::size_t count = 0;
  for (SwappingCursor cursor(branches, event.layout.swapped); cursor.remaining() > 0; ++count) {
    const std::uint64_t from = cursor.u64();
    const std::uint64_t to = cursor.u64();
    cursor.u64();
    if (user_.empty()) user_.push_back(to);
    user_.push_back(from + 1);  // A return address lies after its call, and `from` is the call.
  }
  stack_.truncated = count == 16 || count >= 32;  // The sizes that CPUs have.
}

const RawStack& SampleStacks::of(const FileEvent& event, const Record& record,
                                 const CpuSample& sample) {
  stack_ = {.ts = record.ts};
  if (mode_of(record) > PERF_RECORD_MISC_USER) {
    stack_.placeholder =
        mode_of(record) == PERF_RECORD_MISC_HYPERVISOR ? "[hypervisor]" : "[guest]";
    return stack_;
  }
  user_.clear();
  kernel_.clear();
  split_chain(event, record, sample.callchain);
  std::vector<std::uint64_t>& own_part = in_kernel(record, sample.ip) ? kernel_ : user_;
  if (own_part.empty() && sample.ip != 0) {
    own_part.push_back(sample.ip);
    stack_.truncated = true;
  }

  if ((event.layout.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0 &&
      !sample.branches.empty()) {
    add_branches(event, sample.branches);
  } else if (event.samples(PERF_SAMPLE_STACK_USER) && user_.size() <= 1 && sample.user_ip) {
    if (sample.registers.get(Reg::sp)) {
      user_.clear();
      stack_.truncated = false;
      stack_.registers = sample.registers;
      stack_.user_bytes = sample.stack;
    } else {
      user_.assign(1, *sample.user_ip);
      stack_.truncated = true;
      ++foreign_copies_;
    }
  }
  stack_.user_addresses = user_;
  stack_.kernel_addresses = kernel_;
  return stack_;
}

}  // namespace dwell::perf
