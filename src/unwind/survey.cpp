#include "unwind/survey.h"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>

#include "unwind/rule_sources.h"
#include "unwind/x86_64/decoder.h"

namespace dwell {
namespace {

struct Range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

// The largest section of code, which leaves out PLTs; without sections, the largest segment.
Range main_code(const ElfFile& binary) {
  Range largest;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(binary.handle(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if ((header.sh_flags & SHF_EXECINSTR) != 0 && header.sh_size > largest.size) {
      largest = {header.sh_addr, header.sh_size};
    }
  }
  if (largest.size != 0) return largest;
  GElf_Phdr header{};
  for (int i = 0; gelf_getphdr(binary.handle(), i, &header) != nullptr; ++i) {
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0 &&
        header.p_filesz > largest.size) {
      largest = {header.p_vaddr, header.p_filesz};
    }
  }
  return largest;
}

struct FrameCount {
  std::size_t all = 0;
  std::size_t with_pointer = 0;

  // Functions that realign their stack or call alloca have a frame pointer in any build, and
  // leaves and assembly lack one in any build.
  Share share() const {
    if (all == 0) return Share::unknown;
    if (with_pointer * 4 >= all * 3) return Share::most;
    return with_pointer * 3 > all ? Share::some : Share::none;
  }
};

void count_frame(const std::vector<CfiRules::Row>& rows, FrameCount& count) {
  bool has_frame = false, has_pointer = false;
  for (const CfiRules::Row& row : rows) {
    if (row.rule == nullptr || row.rule->kind != Rule::Kind::call) continue;
    has_pointer |=
        row.rule->cfa_base == Reg::bp || row.rule->cfa_expression.starts_with(DW_OP_breg6);
    has_frame |= row.rule->cfa_offset > 8;
  }
  count.all += has_frame || has_pointer ? 1 : 0;
  count.with_pointer += has_pointer ? 1 : 0;
}

// Returns how many bytes of `code` the table covers. The entry point does not count: it comes from
// the C library, with rules, however the program was compiled.
std::uint64_t survey_table(CfiRules& table, Range code, FileAddress entry, FrameCount& frames) {
  constexpr std::size_t kSample = 2000;
  const std::vector<CfiSection::Function>& functions = table.section().functions();
  std::uint64_t covered = 0;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const CfiSection::Function& function = functions[i];
    if (function.start - code.start >= code.size || function.start == raw(entry)) continue;
    covered += (std::uint64_t{function.size} + 15) / 16 * 16;  // With the padding after it.
    if (i % (functions.size() / kSample + 1) == 0) count_frame(table.rows_of(function), frames);
  }
  return covered;
}

FrameCount count_prologues(const ElfFile& binary, Range code) {
  using Op = x86_64::Instruction::Op;
  constexpr std::uint64_t kSample = 256 << 10;
  x86_64::Decoder decoder(binary);
  FrameCount count;
  int pushed = 0;  // How many steps down the stack the present straight run of code has taken.
  for (std::uint64_t offset = 0; offset < std::min(code.size, kSample);) {
    const x86_64::Instruction at =
        decoder.at(code.start + offset)
            .value_or(x86_64::Instruction{.op = Op::trap, .next = code.start + offset + 1});
    const bool descends = at.op == Op::push || (at.op == Op::move && at.to == Reg::sp &&
                                                at.from == Reg::sp && at.offset < 0);
    if (descends && ++pushed == 1) ++count.all;
    if (pushed == 1 && at.op == Op::move && at.to == Reg::bp && at.from == Reg::sp)
      ++count.with_pointer;
    if (at.op == Op::ret || at.op == Op::jump || at.op == Op::trap) pushed = 0;
    offset = at.next - code.start;
  }
  return count;
}

}  // namespace

Survey survey(const ElfFile& binary, RuleTable::DebugFile debug_file) {
  if (!binary.is_x86_64()) return {};
  RuleSources sources(binary, std::move(debug_file));
  if (sources.go() != nullptr) return {{".gopclntab"}, Share::most, Share::most};

  const Range code = main_code(binary);
  Survey result;
  FrameCount frames;
  std::uint64_t covered = 0;
  const auto add = [&](CfiRules* table, std::string_view name) {
    const std::uint64_t bytes =
        table != nullptr ? survey_table(*table, code, binary.entry(), frames) : 0;
    if (bytes > 0) result.tables.push_back(name);
    covered += bytes;
  };
  // The C runtime's stubs have no rules in any build.
  constexpr std::uint64_t kStubs = 320;
  const auto has_most = [&] { return covered + kStubs >= code.size - code.size / 8; };
  add(sources.eh_frame(), ".eh_frame");
  if (covered == 0 || !has_most()) add(sources.debug_frame(), ".debug_frame");

  // A library of data has only the stubs, and no entry point.
  const bool has_own_code = code.size > kStubs || raw(binary.entry()) != 0;
  if (has_own_code && covered <= code.size / 100) {
    return {{}, Share::none, count_prologues(binary, code).share()};
  }
  result.rules = has_most() ? Share::most : Share::some;
  result.frame_pointers = frames.share();
  return result;
}

}  // namespace dwell
