// Makes a stack of whatever a sample has: a call chain, the CPU's record of calls, a copy of the
// stack, or just one address.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "perf_abi/records.h"
#include "read/perf_data/event_table.h"

namespace dwell::perf {

class SampleStacks {
 public:
  // Valid until the next call.
  const RawStack& of(const FileEvent& event, const Record& record, const CpuSample& sample);

  // The kernel can put off the user part of a chain until the task returns to user space. Those
  // parts are added as the file is read, ahead of their samples, and removed at their own time.
  void add_deferred(Tid tid, const DeferredChain& chain);
  void remove_deferred(Tid tid, const DeferredChain& chain);
  // Whether the sample's deferred part is yet to be added.
  bool awaits(const FileEvent& event, const Record& record, const CpuSample& sample) const;

  // How many copies of a stack were of no use, because they are not of x86-64.
  std::uint64_t foreign_copies() const { return foreign_copies_; }

 private:
  void split_chain(const FileEvent& event, const Record& record, Bytes chain);
  void add_branches(const FileEvent& event, Bytes branches);

  RawStack stack_;
  std::vector<std::uint64_t> user_, kernel_;
  std::map<std::pair<Tid, std::uint64_t>, std::vector<std::byte>> deferred_;
  std::uint64_t foreign_copies_ = 0;
};

}  // namespace dwell::perf
