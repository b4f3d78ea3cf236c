#include "unwind/go_rules.h"

namespace dwell {

std::optional<Rule> go_rule(const GoTable& table, FileAddress address) {
  const std::optional<GoTable::Entry> entry = table.entry_at(address);
  if (!entry || !entry->frame_size) return std::nullopt;
  const std::int64_t size = *entry->frame_size;

  // Go marks its signal handler as a top frame, but the interrupted code is its caller here. What
  // runs under mcall is the scheduler, which has put its goroutine away for good.
  const bool is_top = entry->begins_stack && entry->function != "runtime.sigtramp";
  if (is_top || entry->function == "runtime.mcall") return Rule{.kind = Rule::Kind::root};
  // After a switch to the system stack, only the frame pointer still leads to the caller.
  if (entry->switches_stack) return size > 0 ? std::optional(frame_pointer_rule()) : std::nullopt;
  Rule rule = size > 0 ? frame_pointer_rule() : plain_rule(Reg::sp, 0);
  rule.cfa_base = Reg::sp;
  rule.cfa_offset = size + 8;
  return rule;
}

}  // namespace dwell
