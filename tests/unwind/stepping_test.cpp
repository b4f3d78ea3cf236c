// Runs a program one instruction at a time, keeps its true stack by watching calls and returns,
// and unwinds at every instruction: in prologues, epilogues, PLTs, the loader and new threads.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "support/process.h"
#include "support/scratch.h"
#include "unwind/process_code.h"

namespace dwell::test {
namespace {

// One thread's callers, outermost first.
class TrueStack {
 public:
  bool signal_pending = false;

  void observe(std::uint64_t ip, std::uint64_t sp, std::uint64_t top) {
    constexpr std::uint64_t kLongestCall = 8;
    if (std::exchange(signal_pending, false)) {
      callers_.push_back({ip_, sp_ - 8, ip_});
      callers_.push_back({top, sp, top});
    } else if (sp == sp_ - 8 && top - ip_ <= kLongestCall && ip != top) {
      callers_.push_back({top, sp, top - 1});
    } else if (!callers_.empty() && ip == callers_.back().resumes_at && sp > callers_.back().slot) {
      callers_.pop_back();
    } else if (sp == first_sp_) {
      callers_.clear();  // musl's loader abandons its frames when it starts the program.
    }
    if (first_sp_ == 0) first_sp_ = sp;
    ip_ = ip;
    sp_ = sp;
  }

  std::vector<std::uint64_t> addresses() const {
    std::vector<std::uint64_t> result{ip_};
    for (auto at = callers_.rbegin(); at != callers_.rend(); ++at) result.push_back(at->reported);
    return result;
  }

 private:
  struct Caller {
    std::uint64_t resumes_at, slot, reported;
  };
  std::vector<Caller> callers_;
  std::uint64_t ip_ = 0, sp_ = 0, first_sp_ = 0;
};

struct Tally {
  int whole = 0;
  int cut = 0;    // Marked as such.
  int wrong = 0;  // Passed off as whole.
  std::map<std::string, int> faults;

  void add(ProcessCode& code, const Unwound& found, const std::vector<std::uint64_t>& truth) {
    if (found.why == Stop::root && found.addresses == truth) return void(++whole);
    ++(found.why == Stop::root ? wrong : cut);
    std::size_t same = 1;
    while (same < std::min(truth.size(), found.addresses.size()) &&
           truth[same] == found.addresses[same]) {
      ++same;
    }
    ++faults[fmt::format("stop {} after {}", raw(found.why), code.describe(truth[same - 1]))];
  }

  double share_whole() const { return static_cast<double>(whole) / (whole + cut + wrong); }
};

std::ostream& operator<<(std::ostream& stream, const Tally& tally) {
  stream << tally.whole << " whole, " << tally.cut << " cut, " << tally.wrong << " wrong\n";
  for (const auto& [fault, count] : tally.faults) stream << count << " x " << fault << "\n";
  return stream;
}

struct Tallies {
  Tally all_registers, without_rbp;
  std::size_t threads = 0;
};

Tallies step_through(const std::string& program) {
  const pid_t pid = start_traced(program, "shapes");
  ptrace(PTRACE_SETOPTIONS, pid, nullptr, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
  int status = W_STOPCODE(SIGTRAP);

  ProcessCode code(Pid{pid});
  std::map<pid_t, TrueStack> threads;
  std::map<std::uint64_t, int> visits;
  Tallies tallies;
  for (pid_t tid = pid; tid > 0; tid = waitpid(-1, &status, __WALL)) {
    if (!WIFSTOPPED(status)) {
      EXPECT_EQ(status, 0);
      continue;
    }
    const auto [registers, syscall] = state_of(tid);
    if (syscall == SYS_mmap) code.refresh();
    const std::uint64_t sp = *registers.get(Reg::sp);
    const std::uint64_t ip = *registers.get(Reg::ip);
    TrueStack& truth = threads[tid];
    truth.observe(ip, sp, ByteCursor(code.copy_stack(sp, 8)).read<std::uint64_t>());

    // Most steps are in the loader's loops, where another round shows nothing new.
    if (++visits[ip] <= 3) {
      const std::vector<std::byte> stack = code.copy_stack(sp, 16 << 10);
      const std::vector<std::uint64_t> addresses = truth.addresses();
      tallies.all_registers.add(code, code.unwind(registers, stack), addresses);
      tallies.without_rbp.add(code, code.unwind(as_proc_gives(registers), stack), addresses);
    }

    truth.signal_pending = WSTOPSIG(status) == SIGUSR1;
    ptrace(PTRACE_SINGLESTEP, tid, nullptr, truth.signal_pending ? SIGUSR1 : 0);
  }
  tallies.threads = threads.size();
  return tallies;
}

struct Build {
  std::string name;
  Words command;
  // Of all steps. Less than 1 where much of the code has no rules.
  double least_whole = 1;
};

class EveryInstruction : public testing::TestWithParam<Build> {};

TEST_P(EveryInstruction, GivesTheTrueStackOrSaysThatItIsCut) {
  const Build& build = GetParam();
  if (!on_path(build.command[0])) GTEST_SKIP() << build.command[0] << " is not installed";
  const ScratchDir scratch;
  ASSERT_NO_FATAL_FAILURE(compile(build.command, "shapes.c", scratch / "shapes"));

  const Tallies tallies = step_through(scratch / "shapes");
  EXPECT_EQ(tallies.threads, 2U);
  EXPECT_GT(tallies.all_registers.whole, 3000);
  EXPECT_EQ(tallies.all_registers.wrong, 0) << tallies.all_registers;
  EXPECT_GE(tallies.all_registers.share_whole(), build.least_whole) << tallies.all_registers;
  EXPECT_EQ(tallies.without_rbp.wrong, 0) << tallies.without_rbp;
  EXPECT_GE(tallies.without_rbp.share_whole(), 0.98) << tallies.without_rbp;
}

INSTANTIATE_TEST_SUITE_P(
    Unwind, EveryInstruction,
    testing::Values(Build{"ClangLldFramePointers",
                          {"clang", "-O2", "-fuse-ld=lld", "-Wl,-z,lazy",
                           "-fno-omit-frame-pointer"}},
                    Build{"GccStaticDebugFrame",
                          {"gcc", "-O2", "-g", "-static", "-fno-asynchronous-unwind-tables"}},
                    Build{"Musl", {"musl-gcc", "-O2"}, 0.99},
                    Build{"StaticMuslWithoutRules",
                          {"musl-gcc", "-O2", "-static", "-s", "-fno-asynchronous-unwind-tables"},
                          0.99}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace dwell::test
