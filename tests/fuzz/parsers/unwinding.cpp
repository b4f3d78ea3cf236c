// Unwind rules: their sections, their expressions, and walks of a stack by them.
#include <dwarf.h>

#include <array>

#include "base/error.h"
#include "fuzz/parsers/elf_image.h"
#include "fuzz/parsers/parsers.h"
#include "unwind/cfi_rules.h"
#include "unwind/expression.h"
#include "unwind/survey.h"

namespace dwell::test {
namespace {

// Low, since a prologue is looked for in the kilobytes before an address.
constexpr std::uint64_t kTextOffset = 0x20;
constexpr std::uint64_t kGenerated = 0x200;
constexpr std::uint64_t kStack = 0x10000;
constexpr std::string_view kBetweenParts = "<part>";

std::string code_of(std::initializer_list<int> bytes) { return {bytes.begin(), bytes.end()}; }

// For the functions of kCode.
std::string rules(CfiFormat format) {
  const bool eh = format == CfiFormat::eh_frame;
  std::string section;
  const auto add = [&](std::uint32_t id, const std::string& body) {
    section += packed(static_cast<std::uint32_t>(body.size() + sizeof id), id) + body;
  };
  const auto add_function = [&](std::uint64_t start, std::uint32_t size, const std::string& code) {
    add(eh ? static_cast<std::uint32_t>(section.size() + 4) : 0,
        packed(static_cast<std::uint32_t>(start), size, '\0') + code);
  };
  add(eh ? 0 : UINT32_MAX, code_of({1, 'z', 'R', 0, 1, 0x78, 16, 1, DW_EH_PE_udata4, DW_CFA_def_cfa,
                                    7, 8, DW_CFA_offset | 16, 1}));
  add_function(kTextOffset, 16,
               code_of({DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 6, 2,
                        DW_CFA_advance_loc | 3, DW_CFA_def_cfa_register, 6, DW_CFA_remember_state,
                        DW_CFA_advance_loc1, 10, DW_CFA_def_cfa, 7, 8, DW_CFA_advance_loc | 1,
                        DW_CFA_restore_state}));
  add_function(kTextOffset + 16, 8,
               code_of({DW_CFA_def_cfa_expression, 2, DW_OP_breg7, 8, DW_CFA_expression, 3, 2,
                        DW_OP_breg7, 0}));
  add_function(kTextOffset + 24, 8, code_of({DW_CFA_undefined, 16}));
  return section;
}

// Each calls the one before it: one with a frame pointer, one without, and a root.
const std::string kCode =
    "\x55\x48\x89\xe5\x48\x83\xec\x10\x90\x90\x90\x90\x90\xc9\xc3\x90"
    "\xe8\xeb\xff\xff\xff\xc3\x90\x90"
    "\xe8\xf3\xff\xff\xff\xf4\x90\x90";

// As it is at kTextOffset + 8.
const std::string kStackBytes = packed(std::uint64_t{0}, std::uint64_t{0}, std::uint64_t{0},
                                       kTextOffset + 21, kTextOffset + 29);

Registers all_registers() {
  Registers registers;
  for (unsigned reg = 0; reg < kRegisterCount; ++reg) registers.set(static_cast<Reg>(reg), kStack);
  registers.set(Reg::bp, kStack + 16);
  registers.set(Reg::ip, kTextOffset + 8);
  return registers;
}

std::size_t run_cfi(std::string_view input) {
  const StackCopy stack{kStack, bytes_in(kStackBytes)};
  std::size_t steps = 0;
  for (const CfiFormat format : {CfiFormat::eh_frame, CfiFormat::debug_frame}) {
    CfiRules table({bytes_in(input), FileAddress{0x4000}}, format);
    for (const CfiSection::Function& function : table.section().functions()) {
      std::uint32_t previous = 0;
      for (const CfiRules::Row& row : table.rows_of(function)) {
        DWELL_CHECK(row.offset >= previous);  // They are searched by halves.
        previous = row.offset;
        Frame caller;
        if (row.rule != nullptr && !step(*row.rule, stack, {all_registers()}, caller)) ++steps;
      }
      table.find(FileAddress{function.start + function.size / 2});
    }
  }
  return steps;
}

std::size_t run_expression(std::string_view input) {
  const StackCopy stack{kStack, bytes_in(kStackBytes)};
  evaluate(input, std::nullopt, {}, stack);
  return evaluate(input, kStack, all_registers(), stack).failure ? 0 : 1;
}

class OneModule final : public CodeMap {
 public:
  explicit OneModule(const ElfFile& file) : rules_(file) {}

  std::optional<Code> code_at(ProcessAddress address) override {
    if (raw(address) < kTextOffset || raw(address) >= kStack) return std::nullopt;
    return raw(address) < kGenerated ? Code{&rules_} : Code{};
  }

 private:
  RuleTable rules_;
};

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(kBetweenParts));
  input.remove_prefix(std::min(part.size() + kBetweenParts.size(), input.size()));
  return part;
}

// The parts are .eh_frame, the code, and the stack.
std::size_t run_unwind(std::string_view input) {
  const std::string_view eh_frame = take_part(input);
  const auto file = elf_with({{".eh_frame", eh_frame}, {".text", take_part(input), kTextOffset}});
  OneModule code(*file);
  Registers few;  // What /proc gives, so that the frame pointer has to be searched for.
  few.set(Reg::ip, kTextOffset + 8);
  few.set(Reg::sp, kStack);
  std::size_t callers = 0;
  for (const Registers& registers : {all_registers(), few}) {
    for (const UnwindMode mode : {UnwindMode::automatic, UnwindMode::dwarf, UnwindMode::fp}) {
      std::array<ProcessAddress, 64> out{};
      const Walk walk = unwind(registers, bytes_in(input), code, mode, out);
      DWELL_CHECK(walk.depth <= out.size());
      DWELL_CHECK(walk.why != Stop::too_deep || walk.depth == out.size());
      if (walk.depth > 1) callers += walk.depth - 1;
    }
  }
  survey(*file, {});
  return callers;
}

}  // namespace

FuzzedParser cfi_parser() {
  return {run_cfi, {rules(CfiFormat::eh_frame), rules(CfiFormat::debug_frame)}};
}

FuzzedParser expression_parser() {
  return {run_expression,
          {code_of({DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge,
                    DW_OP_lit3, DW_OP_shl, DW_OP_plus}),
           code_of({DW_OP_breg6, 8, DW_OP_deref, DW_OP_plus_uconst, 8})}};
}

FuzzedParser unwind_parser() {
  const std::string rest = std::string(kBetweenParts) + kCode + std::string(kBetweenParts);
  return {run_unwind, {rules(CfiFormat::eh_frame) + rest + kStackBytes, rest + kStackBytes}};
}

}  // namespace dwell::test
