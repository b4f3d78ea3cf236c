// Whole walks over the stacks of stopped programs.
#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <random>

#include "support/process.h"
#include "support/scratch.h"
#include "unwind/process_code.h"
#include "unwind/rule.h"

namespace dwell::test {
namespace {

// The frames from main's caller down to _start, in glibc.
constexpr std::size_t kBelowMain = 3;

class Walks : public testing::Test {
 protected:
  void stop_in(const std::string& frame, const Words& build = {"gcc", "-O2", "-Wl,-z,now"},
               const std::string& source = "frames.c") {
    ASSERT_NO_FATAL_FAILURE(compile(build, source, program_));
    pid_ = start_traced(program_, frame);
    int status = 0;
    for (int signal = 0; signal != SIGSTOP; signal = WSTOPSIG(status)) {
      ptrace(PTRACE_CONT, pid_, nullptr, signal);
      waitpid(pid_, &status, 0);
      ASSERT_TRUE(WIFSTOPPED(status));
    }
    code_.emplace(Pid{pid_});
    registers_ = state_of(pid_).registers;
    stack_ = code_->copy_stack(*registers_.get(Reg::sp));
  }

  void TearDown() override {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Unwound walk(UnwindMode mode = UnwindMode::automatic) {
    return code_->unwind(registers_, stack_, mode);
  }
  Unwound walk_without_rbp() { return code_->unwind(as_proc_gives(registers_), stack_); }

  ScratchDir scratch_;
  std::string program_ = scratch_ / "program";
  pid_t pid_ = 0;
  std::optional<ProcessCode> code_;
  Registers registers_;
  std::vector<std::byte> stack_;
};

class WithoutRbp : public Walks, public testing::WithParamInterface<const char*> {};

TEST_P(WithoutRbp, StaleReturnAddressesArePassedOver) {
  ASSERT_NO_FATAL_FAILURE(stop_in(GetParam()));
  EXPECT_EQ(code_->unwind(as_proc_gives(registers_), {}).addresses.size(), 1U);
  EXPECT_EQ(walk().addresses.size(), 2 + kBelowMain);
  EXPECT_EQ(walk_without_rbp().why, Stop::root);
  EXPECT_EQ(walk_without_rbp().addresses, walk().addresses);
}

INSTANTIATE_TEST_SUITE_P(Unwind, WithoutRbp,
                         testing::Values("fixed", "growing", "tail", "littering", "pointer",
                                         "realigned"));

// Both the stale chain and the true one begin with an indirect call and reach the root.
TEST_F(Walks, AFrameWithTwoPossibleCallersIsCutRatherThanGuessed) {
  ASSERT_NO_FATAL_FAILURE(stop_in("indirect"));
  EXPECT_EQ(walk().why, Stop::root);
  EXPECT_EQ(walk_without_rbp().why, Stop::no_register);
  EXPECT_EQ(walk_without_rbp().addresses.size(), 1U);
}

TEST_F(Walks, AShortCopyGivesTheInnerFramesAndSaysSo) {
  ASSERT_NO_FATAL_FAILURE(stop_in("deep"));
  const Unwound whole = walk();
  ASSERT_EQ(whole.why, Stop::root);
  ASSERT_EQ(whole.addresses.size(), 1 + 101 + 1 + kBelowMain);
  for (std::size_t size = 0; size < 1600; size += 7) {
    const Unwound part = code_->unwind(registers_, Bytes(stack_).first(size));
    ASSERT_EQ(part.why, Stop::copy_exhausted);
    ASSERT_TRUE(std::equal(part.addresses.begin(), part.addresses.end(), whole.addresses.begin()));
  }
}

TEST_F(Walks, AStackDeeperThanTheOutputIsCut) {
  ASSERT_NO_FATAL_FAILURE(stop_in("deeper"));
  EXPECT_EQ(walk().why, Stop::too_deep);
}

TEST_F(Walks, GeneratedCodeIsCrossedByItsFramePointer) {
  ASSERT_NO_FATAL_FAILURE(stop_in("generated"));
  EXPECT_EQ(walk().why, Stop::root);
  EXPECT_EQ(walk().addresses.size(), 4 + kBelowMain);
  EXPECT_EQ(walk_without_rbp().addresses, walk().addresses);
  EXPECT_EQ(walk(UnwindMode::dwarf).why, Stop::no_rule);
  EXPECT_EQ(walk(UnwindMode::dwarf).addresses.size(), 2U);
}

TEST_F(Walks, FramePointersGiveTheSameStackAsRules) {
  ASSERT_NO_FATAL_FAILURE(stop_in("deep", {"gcc", "-O0"}));
  EXPECT_EQ(walk(UnwindMode::fp).why, Stop::root);
  EXPECT_EQ(walk(UnwindMode::fp).addresses, walk().addresses);
}

TEST_F(Walks, MissingFramePointersCutTheStack) {
  ASSERT_NO_FATAL_FAILURE(stop_in("deep"));
  EXPECT_NE(walk(UnwindMode::fp).why, Stop::root);
}

TEST_F(Walks, AFiberHasARoot) {
  ASSERT_NO_FATAL_FAILURE(stop_in("fiber"));
  EXPECT_EQ(walk().why, Stop::root);
  EXPECT_EQ(walk().addresses.size(), 2U);
}

TEST_F(Walks, AHandlerOnItsOwnStackIsCutAfterTheInterruptedFrame) {
  ASSERT_NO_FATAL_FAILURE(stop_in("alternate"));
  EXPECT_EQ(walk().why, Stop::copy_exhausted);
  EXPECT_EQ(walk().addresses.size(), 4U);
}

TEST_F(Walks, AStrippedGoroutineReachesItsRoot) {
  if (!on_path("go")) GTEST_SKIP() << "go is not installed";
  ASSERT_NO_FATAL_FAILURE(stop_in("go", {"go", "build", "-ldflags=-s -w"}, "goroutine.go"));
  const Unwound found = walk(UnwindMode::dwarf);
  EXPECT_EQ(found.why, Stop::root);
  // The two recursive calls return to the same place.
  EXPECT_NE(std::adjacent_find(found.addresses.begin(), found.addresses.end()),
            found.addresses.end());
  EXPECT_EQ(walk_without_rbp().addresses, found.addresses);
}

TEST_F(Walks, DamagedStacksAndRegistersNeverCrashOrLoop) {
  ASSERT_NO_FATAL_FAILURE(stop_in("growing"));
  const std::vector<std::uint64_t> code = walk().addresses;
  std::mt19937_64 random(2);
  int cut = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<std::uint64_t> words(256);
    for (std::uint64_t& word : words) {
      const std::array choices{random(), code[random() % code.size()] + 1,
                               code[random() % code.size()] + random() % 512,
                               *registers_.get(Reg::sp) + random() % 256 * 8};
      word = choices[random() % choices.size()];
    }
    Registers registers = round % 2 == 0 ? registers_ : as_proc_gives(registers_);
    registers.set(Reg::ip, words[0]);
    const Unwound found = code_->unwind(registers, std::as_bytes(std::span(words)));
    ASSERT_EQ(found.addresses.at(0), words[0]);
    cut += found.why != Stop::root ? 1 : 0;
  }
  EXPECT_GT(cut, 100);
}

TEST(RuleTable, AsksOnceForTheDebugFileAndUsesItsRules) {
  const ScratchDir scratch;
  const std::string whole = scratch / "whole", stripped = scratch / "stripped";
  ASSERT_NO_FATAL_FAILURE(
      compile({"gcc", "-O2", "-g", "-fno-asynchronous-unwind-tables"}, "frames.c", whole));
  ASSERT_EQ(run({"strip", "-o", stripped, whole}).status, 0);
  const std::string symbols = run({"nm", whole}).out;
  const FileAddress main{
      std::stoull(symbols.substr(symbols.find(" T main") - 16, 16), nullptr, 16)};

  const auto binary = ElfFile::open(open_for_reading(stripped), stripped);
  int asked = 0;
  RuleTable table(*binary, [&] {
    ++asked;
    return ElfFile::open(open_for_reading(whole), whole);
  });
  EXPECT_NE(table.find(binary->entry(), false), nullptr);
  EXPECT_EQ(asked, 0);
  EXPECT_FALSE(table.find(main, false)->inferred);
  EXPECT_FALSE(table.find(FileAddress{raw(main) + 1}, false)->inferred);
  EXPECT_EQ(asked, 1);
  EXPECT_TRUE(RuleTable(*binary).find(main, false)->inferred);
}

}  // namespace
}  // namespace dwell::test
