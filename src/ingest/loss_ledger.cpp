#include "ingest/loss_ledger.h"

#include <algorithm>

namespace dwell {

void LossLedger::add(std::string_view cause, std::uint64_t count, std::string_view remedy) {
  if (count == 0) return;
  const std::lock_guard lock(mutex_);
  const auto known = std::find_if(losses_.begin(), losses_.end(),
                                  [&](const Loss& loss) { return loss.cause == cause; });
  if (known != losses_.end()) {
    known->count += count;
  } else {
    losses_.push_back({std::string(cause), count, std::string(remedy)});
  }
}

void LossLedger::add(Cut cut) {
  switch (cut) {
    case Cut::none: return;
    case Cut::no_copy:
      return add("stacks whose memory could not be copied", 1,
                 "check that the program is 64-bit, and not swapped out");
    case Cut::copy_exhausted:
      return add("stacks cut where their copy ends", 1,
                 imported_ ? "perf record --call-graph dwarf,65528"
                           : "raise dump-size in the [call-graph] section of the config file");
    case Cut::no_rule:
      return add("stacks cut at code without an unwind rule", 1,
                 "dwell doctor BINARY shows which module lacks rules");
    case Cut::no_register:
      return add("stacks cut for lack of a register", 1,
                 imported_ ? "leave out perf record's --user-regs"
                           : "record as root: the bpf backend sees a waiting thread's registers");
    case Cut::unreadable:
      return add("stacks cut in an unreadable or unknown module", 1,
                 imported_ ? "import it again with the binaries at hand"
                           : "record as root, and keep the binaries in place while they run");
    case Cut::by_source:
      return add("stacks that the imported file has only a part of", 1,
                 "record with dwell, or with perf record --call-graph dwarf,65528");
    case Cut::too_deep:
      return add("stacks cut at the limit on depth", 1,
                 "read them from the leaf, with dwell flame --inverted");
  }
}

std::vector<Loss> LossLedger::all() const {
  const std::lock_guard lock(mutex_);
  return losses_;
}

}  // namespace dwell
