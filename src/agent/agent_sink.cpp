#include "agent/agent_sink.h"

#include <algorithm>

#include "base/fd.h"
#include "binary/kernel_files.h"

namespace dwell::agent {

SleepingCode SleepingCode::of_this_kernel() {
  const std::string symbols = read_file("/proc/kallsyms").value_or("");
  return {kernel_symbol_address(symbols, "__sched_text_start").value_or(0),
          kernel_symbol_address(symbols, "__sched_text_end").value_or(0)};
}

void AgentSink::begin(Nanos ts) {
  start_ = ts;
  own_.begin(ts);
  if (other_ != nullptr) other_->begin(ts);
}

void AgentSink::fact(std::string_view key, std::string_view value) {
  if (other_ != nullptr) other_->fact(key, value);
}

void AgentSink::on(const Wait& event) {
  if (other_ != nullptr) other_->on(event);
  Wait wait = event;
  // Locks are not uploaded, and a table of them would grow for months.
  if (wait.syscall) wait.syscall->first_argument = 0;
  // The kernel leaves these frames out of the stack of a wait that is still open. Kept in the
  // others, they would make two stacks of one.
  addresses_.clear();
  std::ranges::copy_if(
      event.stack.kernel_addresses, std::back_inserter(addresses_),
      [&](std::uint64_t address) { return address < sleeping_.start || address >= sleeping_.end; });
  wait.stack.kernel_addresses = addresses_;
  own_.on(wait);
}

}  // namespace dwell::agent
