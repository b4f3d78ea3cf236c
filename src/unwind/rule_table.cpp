#include "unwind/rule_table.h"

#include <algorithm>
#include <unordered_map>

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
  const Answer& get(std::uint64_t key, const Compute& compute) {
    constexpr std::size_t kMost = 1 << 16;
    if (const auto found = answers_.find(key); found != answers_.end()) return found->second;
    if (answers_.size() == kMost) answers_.clear();
    return answers_.emplace(key, compute()).first->second;
  }

 private:
  std::unordered_map<std::uint64_t, Answer> answers_;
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
    if (const GoRules* go = sources.go(); go != nullptr && go->covers(address)) {
      return pool.intern(go->find(address).value_or(Rule{.kind = Rule::Kind::dead_end}));
    }
    if (const Rule* rule = from_cfi(sources.debug_frame(), address)) return rule;
    return keep(x86_64::infer(decoder, raw(ip), after_call));
  }

  const CfiSection::Function* function_at(FileAddress address) {
    CfiRules* table = sources.eh_frame();
    const auto* function = table != nullptr ? table->section().function_at(address) : nullptr;
    if (function != nullptr) return function;
    table = sources.debug_frame();
    return table != nullptr ? table->section().function_at(address) : nullptr;
  }

  Reach leads_to(FileAddress callee, std::optional<FileAddress> wanted, int jumps_left) {
    if (callee == wanted) return Reach::yes;
    const CfiSection::Function* function = function_at(callee);
    if (function == nullptr) return Reach::maybe;
    if (FileAddress{function->start} == wanted) return Reach::yes;
    if (jumps_left == 0) return Reach::no;

    // A copy, since the calls below may empty the memo.
    const x86_64::Outline outline = outlines.get(function->start, [&] {
      x86_64::Decoder decoder(binary);
      return x86_64::outline(decoder, function->start, function->start + function->size);
    });
    Reach reach = outline.jumps_anywhere ? Reach::maybe : Reach::no;
    for (const std::uint64_t target : outline.jumps_out) {
      reach = std::max(reach, leads_to(FileAddress{target}, wanted, jumps_left - 1));
    }
    return reach;
  }

  const ElfFile& binary;
  RuleSources sources;
  RulePool pool;
  Memo<const Rule*> rules;
  Memo<std::optional<Call>> calls;
  Memo<x86_64::Outline> outlines;
  Memo<FrameSize> frame_sizes;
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

std::optional<FileAddress> RuleTable::function_at(FileAddress address) {
  const CfiSection::Function* function = impl_->function_at(address);
  return function != nullptr ? std::optional(FileAddress{function->start}) : std::nullopt;
}

RuleTable::Reach RuleTable::leads_to(FileAddress callee, std::optional<FileAddress> function) {
  constexpr int kMostJumps = 3;
  return impl_->leads_to(callee, function, kMostJumps);
}

RuleTable::FrameSize RuleTable::frame_size(FileAddress ip, bool after_call) {
  return impl_->frame_sizes.get(key_of(ip, after_call), [&] {
    const CfiSection::Function* function = impl_->function_at(within_function(ip, after_call));
    if (function == nullptr) return FrameSize{};
    // A cold part has rules of its own, but no prologue: it is entered with the frame made.
    const Rule* first = impl_->search(FileAddress{function->start}, false);
    if (first == nullptr || *first != plain_rule(Reg::sp, 8)) return FrameSize{};
    x86_64::Decoder decoder(impl_->binary);
    return x86_64::frame_size(decoder, function->start, function->start + function->size, raw(ip));
  });
}

}  // namespace dwell
