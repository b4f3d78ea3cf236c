// Turns chunks into the store's batches: addresses into named stacks, and wakers into kinds.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/chunk.h"
#include "ingest/kernel_names.h"
#include "ingest/kernel_roles.h"
#include "ingest/locations.h"
#include "ingest/loss_ledger.h"
#include "store/rows.h"

namespace dwell {

class Namer {
 public:
  Namer(const PipelineOptions& options, LossLedger& losses);

  // The names in its stacks last as long as this object.
  Batch name(Chunk chunk);
  // See Locations::late_names().
  std::vector<LocationRow> late_names() { return locations_.late_names(); }

 private:
  using NamedFrames = std::span<const NamedFrame* const>;

  // What one of a chunk's stacks comes to when it is a waker's.
  struct NamedWaker {
    std::optional<WakerKind> kind;
    bool by_thread = false;  // The thread that was on the CPU had a part in it.
    Cut cut = Cut::none;
    std::optional<PathId> path;
  };

  void add_rows(Chunk& chunk);
  void add_open_waits(Chunk& chunk);
  void note_unnamed_kernel(const RecordedKernel& kernel);
  void add_lock(Chunk::Lock& lock);
  NamedWaker name_waker(const UnwoundStack& stack);
  // Of the stack, only the user part is taken; the caller chooses among its other frames.
  PathId path_of(const UnwoundStack& stack, KernelFunctions kernel, NamedFrames named);
  void push(const Location& location);
  PathId pushed_path(bool complete);
  StackId pushed_stack(bool complete);

  LossLedger& losses_;
  Batch batch_;
  Locations locations_;
  KernelNames kernel_;
  bool kernel_noted_ = false;

  // The stack that is being put together, root first.
  std::vector<LocationId> pushed_locations_;
  std::vector<const std::string*> pushed_names_;

  std::uint32_t path_count_ = 0;
  tsl::robin_map<std::uint64_t, PathId> path_by_hash_;
  tsl::robin_map<std::uint64_t, StackId> stack_by_hash_;
  // Only open waits have had these. Seen from outside, a thread lacks some of the kernel's frames.
  tsl::robin_set<PathId> provisional_paths_;
};

}  // namespace dwell
