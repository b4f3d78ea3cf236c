// Address spaces, modules, unwinding and names: events in, an SQL answer out.
#include <dirent.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>

#include "base/fd.h"
#include "ingest/feed.h"
#include "ingest/processes.h"
#include "model/frame_names.h"

extern "C" void* __libc_stack_end;

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::uint64_t kHere = 0x7000'0000;
constexpr std::uint64_t kThere = 0x7100'0000;

class Stacks : public testing::Test {
 protected:
  Stacks() { feed(ThreadStart{0, kPid, kTid, "t"}); }

  const Plugin alpha{"alpha"};
  const Plugin omega{"omega"};
  const ScratchDir dir;
  Feed feed;
};

TEST_F(Stacks, MeetTheMappingsOfTheirOwnTime) {
  feed(alpha.mapped(10, kPid, kHere));
  feed(omega.mapped(20, kPid, kHere));
  feed(Mapping{.ts = 30, .pid = kPid, .start = ProcessAddress{kHere}, .size = 1 << 20});
  for (const Nanos ts : {5, 15, 25, 35}) feed.sample(ts, kTid, alpha.function(kHere));
  feed.finish(40);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("in_alpha", "in_alpha", "in_omega", "[unknown]"));
}

TEST_F(Stacks, KeepWhatAPartialOverlapLeaves) {
  const std::uint64_t function = alpha.function(kHere);
  feed(alpha.mapped(0, kPid, kHere));
  feed(Mapping{.ts = 10, .pid = kPid, .start = ProcessAddress{kHere - 8}, .size = 16});
  feed(Mapping{.ts = 10, .pid = kPid, .start = ProcessAddress{function + 1}, .size = 1});
  for (const int step : {0, 1, 2}) feed.sample(20 + step, kTid, function + step);
  feed.sample(5, kTid, function + 1);
  feed.finish(30);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("in_alpha", "in_alpha", "[unknown]", "in_alpha"));
  // Three places in one function are three paths and one stack.
  EXPECT_THAT(feed.rows("SELECT count(*), count(DISTINCT stack_id) FROM paths "
                        "JOIN stacks USING (stack_id) WHERE frames = ['in_alpha']"),
              ElementsAre("3 1"));
}

TEST_F(Stacks, FollowForkExecAndTheReuseOfAPid) {
  feed(alpha.mapped(0, kPid, kHere));
  feed(Fork{10, kPid, kOtherPid});
  feed(Exec{20, kOtherPid});
  feed(omega.mapped(21, kOtherPid, kThere));
  feed(Fork{40, kPid, kOtherPid});
  feed(ThreadStart{10, kOtherPid, kOtherTid, "child"});
  feed.sample(15, kOtherTid, alpha.function(kHere));
  feed.sample(25, kOtherTid, alpha.function(kHere));
  feed.sample(26, kOtherTid, omega.function(kThere));
  feed(ThreadStart{40, kOtherPid, kOtherTid, "second child"});
  feed.sample(45, kOtherTid, alpha.function(kHere));
  feed.sample(46, kOtherTid, omega.function(kThere));
  feed.finish(50);
  EXPECT_THAT(feed.sampled_stacks(),
              ElementsAre("in_alpha", "[unknown]", "in_omega", "in_alpha", "[unknown]"));
}

TEST_F(Stacks, DuringAnExecHaveNoUserPart) {
  feed(alpha.mapped(0, kPid, kHere));
  feed(Exec{10, kPid});
  feed(omega.mapped(30, kPid, kHere));
  RawStack stack{.ts = 20, .kernel_addresses = feed.kernel({"load_elf_binary", "do_execve"})};
  stack.registers.set(Reg::ip, alpha.function(kHere));
  stack.registers.set(Reg::sp, 0x1000);
  feed(Wait{.ts = 5, .dur = 15, .weight = 15, .tid = kTid, .stack = stack});
  feed.finish(40);
  EXPECT_THAT(
      feed.rows(
          "SELECT array_to_string(frames, ';'), complete FROM waits JOIN stacks USING (stack_id)"),
      ElementsAre("do_execve_[k];load_elf_binary_[k] true"));
}

TEST_F(Stacks, AreRememberedByKey) {
  const std::uint64_t ip = alpha.function(kHere);
  feed(alpha.mapped(0, kPid, kHere));
  feed(Sample{
      1, 1, kTid, State::running, {.user_addresses = {&ip, 1}, .kernel_function = "f", .key = 4}});
  feed(Sample{2, 1, kTid, State::running, {.placeholder = frame_names::kShortWaits}});
  feed(Sample{3, 1, kTid, State::running, {.key = 4, .repeated = true}});
  feed(Sample{4, 1, kTid, State::running, {.key = 5, .repeated = true}});
  feed.finish(5);
  EXPECT_THAT(feed.sampled_stacks(),
              ElementsAre("in_alpha;f_[k]", "[short waits]", "in_alpha;f_[k]", "[no stack]"));
  EXPECT_THAT(feed.rows("SELECT DISTINCT frames[1] FROM stacks WHERE complete"),
              ElementsAre("in_alpha"));
  EXPECT_THAT(feed.rows("SELECT * FROM losses"), IsEmpty());
}

// Samples this very thread, with all its stack and then with the first words only.
[[gnu::noinline]] void sample_myself(Feed& feed) {
  ucontext_t context{};
  getcontext(&context);
  const greg_t* saved = context.uc_mcontext.gregs;
  std::vector<std::byte> bytes(reinterpret_cast<greg_t>(__libc_stack_end) + 64 - saved[REG_RSP]);
  // Through the kernel, since AddressSanitizer forbids reading between the variables.
  const Fd memory = open_for_reading("/proc/self/mem");
  ASSERT_GT(pread(memory.get(), bytes.data(), bytes.size(), saved[REG_RSP]), 0);
  RawStack stack{.user_bytes = bytes};
  stack.registers.set(Reg::ip, saved[REG_RIP]);
  stack.registers.set(Reg::sp, saved[REG_RSP]);
  stack.registers.set(Reg::bp, saved[REG_RBP]);
  feed(Sample{1, 1, kOtherTid, State::running, stack});
  stack.user_bytes = stack.user_bytes.first(16);
  feed(Sample{2, 1, kOtherTid, State::running, stack});
  feed(Sample{3, 1, kOtherTid, State::running, stack});
}

TEST_F(Stacks, ReachTheirRootOrAreMarkedAndCounted) {
  const Pid self{getpid()};
  feed.report_mappings_of(self);
  feed(ThreadStart{0, self, kOtherTid, "self"});
  sample_myself(feed);
  feed.finish(4);
  EXPECT_THAT(
      feed.rows("SELECT frames[1], list_contains(frames, 'main'), complete, "
                "frames[-1] LIKE '%sample_myself' "
                "FROM samples JOIN stacks USING (stack_id) WHERE state = 'running' ORDER BY ts"),
      ElementsAre("_start true true true", "[truncated] false false true",
                  "[truncated] false false true"));
  EXPECT_THAT(feed.rows("SELECT count, remedy FROM losses"),
              ElementsAre(StartsWith("2 raise dump-size")));
}

TEST_F(Stacks, NeverTakeNamesFromWhateverNowHasThePath) {
  const Plugin mapped("alpha", dir / "lib.so");
  const Plugin newer("omega", dir / "newer.so");
  ASSERT_EQ(std::rename((dir / "newer.so").c_str(), (dir / "lib.so").c_str()), 0);
  feed(mapped.mapped(0, kPid, kHere));
  const std::vector<std::byte> bytes(64);
  RawStack stack{.user_bytes = bytes};
  stack.registers.set(Reg::ip, mapped.function(kHere));
  stack.registers.set(Reg::sp, 0x1000);
  feed(Sample{0, 1, kTid, State::running, stack});
  feed.finish(1);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre(StartsWith("[truncated];lib.so+0x")));
  EXPECT_THAT(feed.rows("SELECT cause FROM losses"), ElementsAre(HasSubstr("unreadable")));
}

TEST_F(Stacks, HaveNamesFromAFileThatWasDeletedAfterItWasMapped) {
  const Plugin copy("alpha", dir / "lib.so");
  feed(copy.mapped(0, kPid, kHere));
  ASSERT_EQ(unlink((dir / "lib.so").c_str()), 0);
  feed.sample(1, kTid, copy.function(kHere));
  feed.finish(2);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("in_alpha"));
}

TEST_F(Stacks, OfAProcessThatHasEndedInAContainerHaveNamesThroughItsParent) {
  if (run({"unshare", "--mount", "true"}).status != 0) GTEST_SKIP() << "needs a mount namespace";
  Process parent({"unshare", "--mount", "sh", "-c",
                  "mount -t tmpfs none \"$0\" && echo ready && exec sleep 600", dir.path()});
  ASSERT_TRUE(eventually([&] { return parent.out() == "ready\n"; })) << parent.err();
  const std::string path = dir / "lib.so";
  const Plugin inside("alpha", proc_path(Pid{parent.pid()}, "root") + path);
  Mapping mapping = inside.mapped(2, kPid, kHere);
  mapping.path = path;
  feed(Fork{1, Pid{parent.pid()}, kPid});
  feed(mapping);
  feed.sample(3, kTid, inside.function(kHere));
  feed.finish(4);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("in_alpha"));
}

TEST_F(Stacks, TellApartTwoContentsOfOneInode) {
  const Plugin first("alpha", dir / "lib.so");
  ASSERT_EQ(run({"touch", "-d", "yesterday", dir / "lib.so"}).status, 0);
  feed(first.mapped(0, kPid, kHere));
  const Plugin second("omega", dir / "lib.so");
  feed(second.mapped(10, kPid, kHere));
  feed.sample(5, kTid, first.function(kHere));
  feed.sample(15, kTid, second.function(kHere));
  feed.finish(20);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre(StartsWith("lib.so+0x"), "in_omega"));
}

TEST_F(Stacks, WithoutNamesGoByTheirFunctionsStart) {
  const Plugin copy("alpha", dir / "lib.so");
  copy.strip();
  feed(copy.mapped(0, kPid, kHere));
  for (const int step : {0, 2}) feed.sample(step, kTid, copy.function(kHere) + step);
  feed.finish(5);
  const Words addresses = feed.rows(
      "SELECT printf('lib.so+0x%x', address) FROM locations WHERE address > 0 ORDER BY address");
  ASSERT_EQ(addresses.size(), 2U);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre(addresses[0], addresses[0]));
}

std::size_t open_descriptors() {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir("/proc/self/fd"), closedir);
  std::size_t count = 0;
  while (readdir(listing.get()) != nullptr) ++count;
  return count;
}

TEST(Processes, AreForgottenWithTheirFilesSomeTimeAfterTheyEnd) {
  const Plugin alpha("alpha");
  const ProcessAddress function{alpha.function(kHere)};
  const std::size_t before = open_descriptors();
  Processes processes({});
  for (const Pid pid : {kPid, kOtherPid}) {
    processes.on(alpha.mapped(0, pid, kHere));
    processes.thread_started(pid);
  }
  EXPECT_EQ(open_descriptors(), before + 1);

  processes.thread_ended(kPid, 10);
  processes.forget_before(10);
  EXPECT_NE(processes.program_at(kPid, 5).space.find(function, 5), nullptr);
  processes.forget_before(11);
  EXPECT_EQ(processes.program_at(kPid, 5).space.find(function, 5), nullptr);
  EXPECT_NE(processes.program_at(kOtherPid, 5).space.find(function, 5), nullptr);

  processes.thread_ended(kOtherPid, 20);
  for (int round = 0; round < 60; ++round) processes.forget_before(21);
  EXPECT_EQ(open_descriptors(), before);
}

// This process stands in for one with a JIT, so that the map's name is ours to use.
class GeneratedCode : public testing::Test {
 protected:
  GeneratedCode() {
    unlink(map.c_str());
    feed(Mapping{.pid = self, .start = ProcessAddress{kHere}, .size = 4096, .executable = true});
    feed(ThreadStart{0, self, kTid, "t"});
  }
  ~GeneratedCode() override { unlink(map.c_str()); }

  void write_map(const std::string& path) const {
    const std::string text = fmt::format("{:x} 100 hot\n", kHere);
    ASSERT_EQ(run({"tee", path}, {.input = text}).status, 0);
  }

  const Pid self{getpid()};
  const std::string map = fmt::format("/tmp/perf-{}.map", getpid());
  Feed feed;
};

TEST_F(GeneratedCode, IsNamedByAMapThatComesLate) {
  feed.sample(1, kTid, kHere + 1);
  feed.sample(2, kTid, kHere + 2);
  feed.sample(3, kTid, kHere + 0x200);
  ASSERT_TRUE(eventually([&] {
    feed.pipeline().tick();
    return access(feed.file().c_str(), F_OK) == 0;
  }));
  write_map(map);
  feed.sample(4, kTid, kHere + 3);
  feed.finish(5);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("hot", "hot", "[jit]+0x70000200", "hot"));
  EXPECT_THAT(feed.rows("SELECT frames[1] FROM stacks WHERE complete ORDER BY 1"),
              ElementsAre("[jit]+0x70000200", "hot"));
}

TEST_F(GeneratedCode, IsNotNamedThroughALink) {
  const ScratchDir dir;
  write_map(dir / "elsewhere");
  ASSERT_EQ(symlink((dir / "elsewhere").c_str(), map.c_str()), 0);
  feed.sample(1, kTid, kHere);
  feed.finish(2);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("[jit]+0x70000000"));
}

TEST_F(GeneratedCode, IsNotNamedByAnotherUser) {
  write_map(map);
  if (chown(map.c_str(), 65534, 65534) != 0 || geteuid() != 0) GTEST_SKIP() << "needs root";
  feed.sample(1, kTid, kHere);
  feed.finish(2);
  EXPECT_THAT(feed.sampled_stacks(), ElementsAre("[jit]+0x70000000"));
}

}  // namespace
}  // namespace dwell::test
