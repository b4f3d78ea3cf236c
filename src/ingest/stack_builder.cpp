#include "ingest/stack_builder.h"

#include <algorithm>

#include "model/frame_names.h"

namespace dwell {
namespace {

constexpr std::size_t kDeepestStack = 8192;

class CodeAtTime final : public CodeMap {
 public:
  CodeAtTime(const AddressSpace& space, Nanos ts) : space_(space), ts_(ts) {}

  const Region* region_at(ProcessAddress address) const {
    const Region* region = space_.find(address, ts_);
    return region != nullptr && region->module ? region : nullptr;
  }

  std::optional<Code> code_at(ProcessAddress address) override {
    const Region* region = region_at(address);
    return region != nullptr ? std::optional(region->code()) : std::nullopt;
  }

 private:
  const AddressSpace& space_;
  Nanos ts_;
};

// `last` holds the outermost frame that was reached.
Cut cut_for(Stop why, const Region* last) {
  if (why == Stop::root) return Cut::none;
  if (why == Stop::too_deep) return Cut::too_deep;
  if (last == nullptr) return Cut::unreadable;
  if (!last->module->is_generated() && last->code().rules == nullptr) return Cut::unreadable;
  if (why == Stop::copy_exhausted) return Cut::copy_exhausted;
  return why == Stop::no_register ? Cut::no_register : Cut::no_rule;
}

}  // namespace

StackBuilder::StackBuilder(Processes& processes, UnwindMode mode)
    : processes_(processes), mode_(mode), addresses_(kDeepestStack) {}

const UnwoundStack& StackBuilder::build(std::optional<Pid> pid, const RawStack& raw_stack) {
  stack_.user.clear();
  stack_.sources.clear();
  stack_.named.assign(raw_stack.named.begin(), raw_stack.named.end());
  stack_.placeholder = raw_stack.placeholder;
  stack_.cut = raw_stack.truncated ? Cut::by_source : Cut::none;
  if (!stack_.named.empty()) {
    stack_.kernel.clear();
    stack_.kernel_function.clear();
    return stack_;
  }
  stack_.kernel.assign(raw_stack.kernel_addresses.begin(), raw_stack.kernel_addresses.end());
  stack_.kernel_function = raw_stack.kernel_function;
  if (pid && stack_.placeholder.empty()) add_user_part(*pid, raw_stack);
  const bool empty = stack_.user.empty() && stack_.kernel.empty() && stack_.kernel_function.empty();
  if (empty && stack_.placeholder.empty()) stack_.placeholder = frame_names::kNoStack;
  return stack_;
}

void StackBuilder::add_user_part(Pid pid, const RawStack& raw_stack) {
  const Program& program = processes_.program_at(pid, raw_stack.ts);
  if (!raw_stack.user_addresses.empty()) {
    const CodeAtTime code(program.space, raw_stack.ts);
    for (const std::uint64_t value : raw_stack.user_addresses) {
      const ProcessAddress address{stack_.user.empty() ? value : value - 1};
      add_frame(code.region_at(address), address);
    }
    return;
  }
  const std::optional<std::uint64_t> ip = raw_stack.registers.get(Reg::ip);
  if (!ip) return;

  // Until an exec is done, the registers are those of the program that it has already unmapped.
  const ProcessAddress address{*ip};
  if (program.began_with_exec && program.space.find_exactly(address, raw_stack.ts) == nullptr) {
    if (raw_stack.user_bytes.empty() && !stack_.kernel.empty()) return;
    const Program* old = processes_.replaced_by(pid, program);
    if (old != nullptr && program.space.find(address, raw_stack.ts) == nullptr &&
        old->space.find(address, raw_stack.ts) != nullptr) {
      return walk(old->space, raw_stack);
    }
  }
  walk(program.space, raw_stack);
}

void StackBuilder::walk(const AddressSpace& space, const RawStack& raw_stack) {
  CodeAtTime code(space, raw_stack.ts);
  const Walk result = unwind(raw_stack.registers, raw_stack.user_bytes, code, mode_, addresses_);
  const Region* region = nullptr;
  for (const ProcessAddress address : std::span(addresses_).first(result.depth)) {
    region = code.region_at(address);
    add_frame(region, address);
  }
  if (stack_.user.empty()) add_frame(nullptr, {});
  stack_.cut = cut_for(result.why, region);
  if (stack_.cut != Cut::none && raw_stack.user_bytes.empty()) stack_.cut = Cut::no_copy;
}

void StackBuilder::add_frame(const Region* region, ProcessAddress address) {
  if (region == nullptr) {
    stack_.user.emplace_back();
    return;
  }
  const std::shared_ptr<const CodeSource>& source = region->module->source();
  stack_.user.push_back({source.get(), FileAddress{raw(address) - region->code().bias}});
  if (std::find(stack_.sources.begin(), stack_.sources.end(), source) == stack_.sources.end()) {
    stack_.sources.push_back(source);
  }
}

}  // namespace dwell
