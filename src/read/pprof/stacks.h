// A sample's locations, as a stack for the pipeline.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "read/import.h"
#include "read/pprof/contents.h"

namespace dwell::pprof {

class StackMaker {
 public:
  StackMaker(const Contents& contents, Import& import) : contents_(contents), import_(import) {}

  // The stacks that follow are this thread's.
  void begin_thread(Pid pid);
  // Valid until the next call.
  RawStack make(std::span<const std::uint64_t> locations);
  // Whether the last stack refers to a location that the file lacks.
  bool dangling() const { return dangling_; }

 private:
  const std::vector<const NamedFrame*>& frames_at(std::uint64_t id);
  const MappingEntry* mapping_of(const LocationEntry& entry) const;
  bool find_addresses(std::span<const std::uint64_t> locations);

  const Contents& contents_;
  Import& import_;
  std::unordered_map<std::uint64_t, std::vector<const NamedFrame*>> frames_;  // By location.
  Pid pid_{};
  std::set<std::size_t> mapped_;  // In this thread's process.
  std::vector<const NamedFrame*> named_;
  std::vector<std::uint64_t> addresses_;
  bool dangling_ = false;
};

}  // namespace dwell::pprof
