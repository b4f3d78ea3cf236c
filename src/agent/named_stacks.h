// Gives a chunk's stacks the names that they have on every machine, and tells which are those of
// waits for work. It grows with the number of distinct stacks, so it is replaced now and then.
#pragma once

#include <map>
#include <unordered_map>

#include "ingest/namer.h"
#include "ingest/wait_kinds.h"
#include "upload/tally.h"

namespace dwell::agent {

class NamedStacks {
 public:
  NamedStacks(const PipelineOptions& options, LossLedger& losses);

  // Of the batch, only the threads, samples and waits are of use.
  Batch name(Chunk chunk);

  // For the rows of such a batch.
  std::uint32_t stack_of(PathId path) const { return stacks_.at(raw(path)); }
  ForWork for_work(const WaitRow& row) const;
  // Unlike a stack's number, it outlasts this object.
  std::uint64_t identity_of(PathId path) const;

  const upload::StackTable& table() const { return table_; }
  bool is_large() const;

 private:
  using Case = std::pair<std::uint32_t, std::string>;  // A stack and its system call.

  Case case_of(const WaitRow& row) const { return {stack_of(row.path), row.syscall.value_or("")}; }
  void learn_names(Batch& batch);
  void judge(const std::vector<WaitRow>& waits, const std::vector<bool>& joins);

  Namer namer_;
  upload::StackTable table_;
  std::unordered_map<ModuleId, ModuleRow> modules_;
  // By the namer's ids, which count from 1.
  std::vector<std::uint32_t> frames_{0};
  std::vector<std::uint32_t> stacks_{0};
  std::map<Case, ForWork> for_work_;
};

}  // namespace dwell::agent
