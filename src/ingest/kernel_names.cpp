#include "ingest/kernel_names.h"

#include "base/fd.h"
#include "base/messages.h"
#include "ingest/kernel_roles.h"

namespace dwell {

KernelNames::KernelNames(const PipelineOptions& options) : path_(options.kallsyms) {
  if (options.imported)
    recorded_ = std::make_unique<RecordedKernel>(options.binary_search(), path_);
}

std::string_view KernelNames::name_at(std::uint64_t address) {
  if (recorded_) return recorded_->name_at(address);
  const std::string_view name = symbols_->function_at(ProcessAddress{address});
  return name.empty() ? "[unknown]" : name;
}

std::vector<std::string_view> KernelNames::functions_of(const UnwoundStack& stack) {
  if (stack.kernel.empty()) {
    if (stack.kernel_function.empty()) return {};
    return {stack.kernel_function};
  }
  if (!symbols_ && !recorded_) {
    symbols_ = std::make_unique<KernelSymbols>(read_file(path_).value_or(""));
    if (hidden()) {
      warn("the kernel hides its symbols, so kernel frames and wakers are unknown",
           "run dwell with CAP_SYSLOG, while kernel.kptr_restrict is below 2");
    }
  }
  if (!recorded_ && hidden()) return {"[kernel]"};

  std::vector<std::string_view> functions;
  functions.reserve(stack.kernel.size());
  for (const std::uint64_t address : stack.kernel) {
    // A call that never returns, such as do_exit, has its return address in the next function.
    functions.push_back(name_at(functions.empty() ? address : address - 1));
  }
  functions.erase(functions.begin(), functions.begin() + tracing_frames(functions));
  return functions;
}

}  // namespace dwell
