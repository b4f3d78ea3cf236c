#include "unwind/rule_table.h"

#include <tsl/robin_map.h>

#include "base/spread_hash.h"
#include "unwind/rule_sources.h"
#include "unwind/x86_64/calls.h"
#include "unwind/x86_64/inference.h"

namespace dwell {
namespace {

// Remembers answers by address. It starts afresh when full, which bounds a long recording's memory.
template <class Answer>
class Memo {
 public:
  template <class Compute>
  Answer get(std::uint64_t key, const Compute& compute) {
    constexpr std::size_t kMost = 1 << 16;
    if (const auto found = answers_.find(key); found != answers_.end()) return found->second;
    if (answers_.size() == kMost) answers_.clear();
    return answers_.emplace(key, compute()).first->second;
  }

 private:
  tsl::robin_map<std::uint64_t, Answer, SpreadHash> answers_;
};

std::uint64_t key_of(FileAddress ip, bool after_call) { return raw(ip) * 2 + (after_call ? 1 : 0); }

// A call may be its function's last instruction, so a return address may be in the next function.
FileAddress within_function(FileAddress ip, bool after_call) {
  return FileAddress{raw(ip) - (after_call ? 1 : 0)};
}

}  // namespace

struct RuleTable::Impl {
  Impl(const ElfFile& file, DebugFile debug_file)
      : binary(file), sources(file, std::move(debug_file)) {}

  const Rule* keep(const std::optional<Rule>& rule) { return rule ? pool.intern(*rule) : nullptr; }

  const Rule* from_cfi(CfiRules* table, FileAddress address) {
    return table != nullptr ? table->find(address) : nullptr;
  }

  const Rule* search(FileAddress ip, bool after_call) {
    if (!binary.is_x86_64()) return nullptr;
    const FileAddress address = within_function(ip, after_call);
    if (const Rule* rule = from_cfi(sources.eh_frame(), address)) return rule;

    // Before the other tables, which describe these as if they were ordinary functions.
    x86_64::Decoder decoder(binary);
    if (const auto rule = x86_64::recognise(decoder, raw(binary.entry()), raw(ip), after_call)) {
      return keep(rule);
    }
    if (const GoTable* go = sources.go(); go != nullptr && go->covers(address)) {
      return pool.intern(go_rule(*go, address).value_or(Rule{.kind = Rule::Kind::dead_end}));
    }
    if (const Rule* rule = from_cfi(sources.debug_frame(), address)) return rule;
    return keep(x86_64::infer(decoder, raw(ip), after_call));
  }

  const CfiSection::Function* fde_at(FileAddress address) {
    CfiRules* table = sources.eh_frame();
    const auto* function = table != nullptr ? table->section().function_at(address) : nullptr;
    if (function != nullptr) return function;
    table = sources.debug_frame();
    return table != nullptr ? table->section().function_at(address) : nullptr;
  }

  Function measure(FileAddress ip, bool after_call) {
    x86_64::Decoder decoder(binary);
    const CfiSection::Function* fde = fde_at(within_function(ip, after_call));
    if (fde == nullptr) {
      const std::optional<std::uint64_t> start = x86_64::find_start(decoder, raw(ip), after_call);
      return start ? x86_64::measure(decoder, *start, 0, raw(ip), after_call) : Function{};
    }
    // A cold part has rules of its own, but no prologue: it is entered with the frame made.
    const Rule* first = search(FileAddress{fde->start}, false);
    if (first == nullptr || *first != plain_rule(Reg::sp, 8)) {
      return {FileAddress{fde->start}, fde->size};
    }
    return x86_64::measure(decoder, fde->start, fde->start + fde->size, raw(ip), after_call);
  }

  const ElfFile& binary;
  RuleSources sources;
  RulePool pool;
  Memo<const Rule*> rules;
  Memo<std::optional<Call>> calls;
  Memo<Function> functions;
  Memo<Reach> reaches;
};

RuleTable::RuleTable(const ElfFile& binary, DebugFile debug_file)
    : impl_(std::make_unique<Impl>(binary, std::move(debug_file))) {}

RuleTable::~RuleTable() = default;

const Rule* RuleTable::find(FileAddress ip, bool after_call) {
  return impl_->rules.get(key_of(ip, after_call), [&] { return impl_->search(ip, after_call); });
}

std::optional<RuleTable::Call> RuleTable::call_before(FileAddress address) {
  return impl_->calls.get(raw(address), [&] {
    x86_64::Decoder decoder(impl_->binary);
    return x86_64::call_before(decoder, raw(address));
  });
}

RuleTable::Function RuleTable::function_at(FileAddress ip, bool after_call) {
  return impl_->functions.get(key_of(ip, after_call),
                              [&] { return impl_->measure(ip, after_call); });
}

RuleTable::Reach RuleTable::leads_to(FileAddress callee, const Function& function) {
  // No binary has 4 GB of code, so the two halves tell all pairs apart.
  return impl_->reaches.get(raw(callee) << 32 ^ raw(function.start), [&] {
    x86_64::Decoder decoder(impl_->binary);
    return x86_64::leads_to(decoder, raw(callee), function);
  });
}

}  // namespace dwell
