// Rule tables: hand-built, compared with libdw's reading of real ones, and damaged.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

#include <random>

#include "unwind/cfi_rules.h"
#include "unwind/expression.h"

namespace dwell::test {
namespace {

using Octets = std::vector<std::uint8_t>;
using How = Recovery::How;

Octets operator+(Octets left, const Octets& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Octets number(std::uint64_t value, int size) {
  Octets bytes;
  for (int i = 0; i < size; ++i) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * i)));
  return bytes;
}

constexpr std::uint64_t kStart = 0x1000;
constexpr std::uint64_t kSize = 0x400;
constexpr std::uint64_t kSection = 0x8000;

// Factors of 1 and -8, the return address's column, then: CFA = rsp + 8; ip at CFA - 8.
const Octets kFactors{1, 0x78, 16};
const Octets kInitial{DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1};

Octets entry(const Octets& body) { return number(body.size(), 4) + body; }

Octets eh_frame(const Octets& program) {
  const Octets cie = entry(Octets{0, 0, 0, 0, 1, 'z', 'R', 0} + kFactors +
                           Octets{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4} + kInitial);
  return cie + entry(number(cie.size() + 4, 4) + number(kStart - (kSection + cie.size() + 8), 4) +
                     number(kSize, 4) + Octets{0} + program);
}

class Table {
 public:
  explicit Table(Octets bytes, CfiFormat format = CfiFormat::eh_frame)
      : bytes_(std::move(bytes)),
        rules_({std::as_bytes(std::span(bytes_)), FileAddress{kSection}}, format) {}
  const Rule* at(std::uint64_t offset) { return rules_.find(FileAddress{kStart + offset}); }

 private:
  Octets bytes_;
  CfiRules rules_;
};

TEST(Cfi, RowsHoldFromTheirAddressToTheNext) {
  Table table(eh_frame({DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 6, 2,
                        DW_CFA_advance_loc2, 0, 1, DW_CFA_def_cfa_register, 6}));
  EXPECT_EQ(table.at(-1), nullptr);
  EXPECT_TRUE(*table.at(0) == plain_rule(Reg::sp, 8));
  EXPECT_EQ(table.at(1)->cfa_offset, 16);
  EXPECT_TRUE((table.at(1)->recoveries[0] == Recovery{Reg::bp, How::at_cfa, -16}));
  EXPECT_EQ(table.at(0x100), table.at(1));
  EXPECT_EQ(table.at(0x101)->cfa_base, Reg::bp);
  EXPECT_EQ(table.at(kSize - 1), table.at(0x101));
  EXPECT_EQ(table.at(kSize), nullptr);
}

TEST(Cfi, ARememberedStateComesBackWithItsCfa) {
  Table table(eh_frame({DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 3, 2, DW_CFA_advance_loc | 4,
                        DW_CFA_remember_state, DW_CFA_def_cfa_offset, 8, DW_CFA_restore | 3,
                        DW_CFA_advance_loc | 1, DW_CFA_restore_state}));
  EXPECT_TRUE(*table.at(4) == plain_rule(Reg::sp, 8));
  EXPECT_EQ(table.at(5), table.at(0));
}

TEST(Cfi, AnUndefinedReturnAddressIsARoot) {
  EXPECT_EQ(Table(eh_frame({DW_CFA_undefined, 16})).at(0)->kind, Rule::Kind::root);
}

TEST(Cfi, DamageCostsOnlyTheRowsAfterIt) {
  for (const Octets& damage :
       {Octets{DW_CFA_restore_state}, Octets{0x3f, 0}, Octets{DW_CFA_def_cfa},
        Octets{DW_CFA_def_cfa, 99, 8}, Octets(100, DW_CFA_remember_state)}) {
    Table table(eh_frame(Octets{DW_CFA_advance_loc | 2} + damage));
    EXPECT_NE(table.at(1), nullptr);
    EXPECT_EQ(table.at(2), nullptr);
  }
}

TEST(Cfi, DebugFrameIsReadInBothWidths) {
  const Octets cie = Octets{4, 0, 8, 0} + kFactors + kInitial;
  const Octets fde = number(kStart, 8) + number(kSize, 8) + Octets{DW_CFA_def_cfa_offset, 24};
  const auto wide = [](std::uint64_t id, const Octets& body) {
    return number(-1, 4) + number(body.size() + 8, 8) + number(id, 8) + body;
  };
  for (const Octets& section :
       {entry(number(-1, 4) + cie) + entry(number(0, 4) + fde), wide(-1, cie) + wide(0, fde)}) {
    Table table(section, CfiFormat::debug_frame);
    ASSERT_NE(table.at(0), nullptr);
    EXPECT_TRUE(*table.at(0) == plain_rule(Reg::sp, 24));
  }
}

Recovered recover(const Octets& code) {
  static const std::array<std::uint64_t, 2> memory{0x1122, 0x3344};
  Registers registers;
  registers.set(Reg::sp, 0x100);
  return evaluate({reinterpret_cast<const char*>(code.data()), code.size()}, std::nullopt,
                  registers, {0x100, std::as_bytes(std::span(memory))});
}

TEST(Expression, Computes) {
  EXPECT_EQ(recover({DW_OP_breg7, 8, DW_OP_deref, DW_OP_plus_uconst, 8}).value, 0x334cU);
  EXPECT_EQ(recover({DW_OP_breg7, 0, DW_OP_deref_size, 1}).value, 0x22U);
  EXPECT_EQ(recover({DW_OP_lit2, DW_OP_lit7, DW_OP_swap, DW_OP_minus}).value, 5U);
  EXPECT_EQ(recover({DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot}).value, 2U);
  EXPECT_EQ(recover({DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div, DW_OP_abs}).value, 4U);
  EXPECT_EQ(recover({DW_OP_lit9, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit4}).value, 9U);
}

TEST(Expression, SaysWhyItCannot) {
  EXPECT_EQ(recover({DW_OP_breg6, 0}).failure, Stop::no_register);
  EXPECT_EQ(recover({DW_OP_breg7, 9, DW_OP_deref}).failure, Stop::copy_exhausted);
  EXPECT_EQ(recover({DW_OP_skip, 0xfd, 0xff}).failure, Stop::no_rule);  // For ever.
  EXPECT_EQ(recover({DW_OP_lit1, DW_OP_lit0, DW_OP_div}).failure, Stop::no_rule);
  EXPECT_EQ(recover({DW_OP_plus}).failure, Stop::no_rule);
  EXPECT_EQ(recover(Octets(40, DW_OP_lit1)).failure, Stop::no_rule);
}

std::unique_ptr<ElfFile> library_with(const char* symbol) {
  Dl_info info{};
  dladdr(dlsym(RTLD_DEFAULT, symbol), &info);
  return ElfFile::open(open_for_reading(info.dli_fname), info.dli_fname);
}

// libdw gives a saved register as {call_frame_cfa, plus_uconst}, and no operations for the rest.
std::optional<std::int64_t> saved_at(Dwarf_Frame* frame, Reg reg) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  dwarf_frame_register(frame, raw(reg), room.data(), &ops, &count);
  if (count != 2 || ops[1].atom != DW_OP_plus_uconst)
    return count == 1 && ops[0].atom == DW_OP_call_frame_cfa ? std::optional<std::int64_t>(0)
                                                             : std::nullopt;
  return static_cast<std::int64_t>(ops[1].number);
}

bool agrees(const Rule& rule, Dwarf_Frame* frame) {
  if (rule.kind == Rule::Kind::root) return !saved_at(frame, Reg::ip);
  bool signal = false;
  dwarf_frame_info(frame, nullptr, nullptr, &signal);
  Dwarf_Op* cfa = nullptr;
  std::size_t count = 0;
  dwarf_frame_cfa(frame, &cfa, &count);
  if (signal != (rule.kind == Rule::Kind::signal)) return false;
  if (!rule.cfa_expression.empty()) return count > 1;
  if (count != 1 || cfa->number != raw(rule.cfa_base) ||
      static_cast<std::int64_t>(cfa->number2) != rule.cfa_offset) {
    return false;
  }
  std::array<std::optional<std::int64_t>, kRegisterCount> ours;
  for (const Recovery& recovery : rule.recoveries) {
    if (recovery.how == How::at_cfa) ours[raw(recovery.reg)] = recovery.operand;
  }
  for (unsigned reg = 0; reg < kRegisterCount; ++reg) {
    if (ours[reg] != saved_at(frame, static_cast<Reg>(reg))) return false;
  }
  return true;
}

TEST(Cfi, AgreesWithLibdwOnEveryRowOfLibcAndLibstdcxx) {
  for (const char* symbol : {"gnu_get_libc_version", "_ZSt9terminatev"}) {
    const std::unique_ptr<ElfFile> library = library_with(symbol);
    CfiRules rules(*library->eh_frame(), CfiFormat::eh_frame);
    const Fd fd = open_for_reading(library->name());
    Elf* elf = elf_begin(fd.get(), ELF_C_READ_MMAP, nullptr);
    Dwarf_CFI* cfi = dwarf_getcfi_elf(elf);

    int rows = 0;
    for (const CfiSection::Function& function : rules.section().functions()) {
      // Byte by byte would be slow; libdw's own row ends show that we miss no change.
      for (Dwarf_Addr at = function.start, end = 0; at < function.start + function.size; at = end) {
        Dwarf_Frame* frame = nullptr;
        ASSERT_EQ(dwarf_cfi_addrframe(cfi, at, &frame), 0);
        dwarf_frame_info(frame, nullptr, &end, nullptr);
        const Rule* rule = rules.find(FileAddress{at});
        EXPECT_TRUE(rule != nullptr && agrees(*rule, frame) &&
                    rule == rules.find(FileAddress{end - 1}))
            << library->name() << " at " << std::hex << at;
        free(frame);
        ++rows;
      }
    }
    EXPECT_GT(rows, 10'000);
    dwarf_cfi_end(cfi);
    elf_end(elf);
  }
}

TEST(Cfi, MutatedTablesNeverCrashOrLoop) {
  const std::unique_ptr<ElfFile> library = library_with("gnu_get_libc_version");
  const ElfFile::Section section = *library->eh_frame();
  std::mt19937_64 random(1);
  std::array<std::uint64_t, 64> words{};
  for (std::uint64_t& word : words) word = 0x100 + random() % sizeof words;
  Frame frame;
  for (unsigned reg = 0; reg < kRegisterCount; ++reg)
    frame.registers.set(static_cast<Reg>(reg), 0x100);

  int damaged = 0, stepped = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<std::byte> bytes(section.bytes.begin(), section.bytes.begin() + 4096);
    bytes.resize(bytes.size() - random() % 64);
    for (int i = 0; i < 30; ++i) bytes[random() % bytes.size()] = static_cast<std::byte>(random());
    CfiRules rules({bytes, section.address}, CfiFormat::eh_frame);
    for (const CfiSection::Function& function : rules.section().functions()) {
      for (const CfiRules::Row& row : rules.rows_of(function)) {
        ASSERT_LT(row.offset, function.size);
        Frame caller;
        if (row.rule == nullptr) {
          ++damaged;
        } else if (!step(*row.rule, {0x100, std::as_bytes(std::span(words))}, frame, caller)) {
          ++stepped;
        }
      }
    }
  }
  EXPECT_GT(damaged, 100);
  EXPECT_GT(stepped, 100);
}

}  // namespace
}  // namespace dwell::test
