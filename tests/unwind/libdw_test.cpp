// The unwinder and libdw's are given the same registers and the same copy of a stack.
#include <elfutils/libdwfl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "support/process.h"
#include "support/property.h"
#include "support/scratch.h"
#include "unwind/process_code.h"

namespace dwell::test {
namespace {

using Addresses = std::vector<std::uint64_t>;

// chain.c, stopped at the end of a chain of calls.
class Stopped {
 public:
  Stopped(const std::string& program, const std::string& shapes)
      : pid_(start_traced(program, shapes)) {}
  Stopped(const Stopped&) = delete;
  Stopped& operator=(const Stopped&) = delete;
  ~Stopped() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t run_to_its_stop() const {
    int status = 0;
    for (int signal = 0; signal != SIGSTOP; signal = WSTOPSIG(status)) {
      ptrace(PTRACE_CONT, pid_, nullptr, signal);
      waitpid(pid_, &status, 0);
      RC_ASSERT(WIFSTOPPED(status));
    }
    return pid_;
  }

 private:
  pid_t pid_;
};

struct Recorded {
  pid_t pid = 0;
  Registers registers;
  std::vector<std::byte> stack;
};

constexpr Dwfl_Thread_Callbacks kFromRecorded{
    .next_thread = [](Dwfl*, void* argument, void** thread) -> pid_t {
      return std::exchange(*thread, argument) == nullptr ? static_cast<Recorded*>(argument)->pid
                                                         : 0;
    },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
          const auto& recorded = *static_cast<Recorded*>(argument);
          const std::uint64_t offset = address - *recorded.registers.get(Reg::sp);
          if (offset > recorded.stack.size() - sizeof *word) return false;
          std::memcpy(word, &recorded.stack[offset], sizeof *word);
          return true;
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* argument) {
          std::array<Dwarf_Word, kRegisterCount> values{};
          for (unsigned reg = 0; reg < kRegisterCount; ++reg) {
            values[reg] = *static_cast<Recorded*>(argument)->registers.get(static_cast<Reg>(reg));
          }
          return dwfl_thread_state_registers(thread, 0, kRegisterCount, values.data());
        }};

constexpr Dwfl_Callbacks kFilesOfAProcess{
    .find_elf = dwfl_linux_proc_find_elf,
    .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                         GElf_Word, char**) { return -1; }};

Addresses by_libdw(Recorded& recorded) {
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl(dwfl_begin(&kFilesOfAProcess), dwfl_end);
  RC_ASSERT(dwfl_linux_proc_report(dwfl.get(), recorded.pid) == 0);
  RC_ASSERT(dwfl_report_end(dwfl.get(), nullptr, nullptr) == 0);
  RC_ASSERT(dwfl_attach_state(dwfl.get(), nullptr, recorded.pid, &kFromRecorded, &recorded));
  Addresses addresses;
  const auto add = [](Dwfl_Frame* frame, void* list) -> int {
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    static_cast<Addresses*>(list)->push_back(is_exact ? address : address - 1);
    return DWARF_CB_OK;
  };
  RC_ASSERT(dwfl_getthread_frames(dwfl.get(), recorded.pid, add, &addresses) == 0);
  return addresses;
}

class AgainstLibdw : public testing::TestWithParam<Words> {};

TEST_P(AgainstLibdw, AnyChainOfFramesUnwindsAlike) {
  if (!on_path(GetParam()[0])) GTEST_SKIP() << GetParam()[0] << " is not installed";
  const ScratchDir scratch;
  ASSERT_NO_FATAL_FAILURE(compile(GetParam(), "chain.c", scratch / "chain"));

  check_property(40, [&] {
    std::string shapes;
    for (int left = any_in(0, 12); left > 0; --left)
      shapes += static_cast<char>(any_in<int>('a', 'g'));
    const Stopped program(scratch / "chain", shapes);
    Recorded recorded{program.run_to_its_stop()};
    ProcessCode code(Pid{recorded.pid});
    recorded.registers = state_of(recorded.pid).registers;
    recorded.stack = code.copy_stack(*recorded.registers.get(Reg::sp), 256 << 10);
    const Addresses expected = by_libdw(recorded);
    RC_ASSERT(expected.size() > 2 * shapes.size());

    const Unwound whole = code.unwind(recorded.registers, recorded.stack);
    RC_ASSERT(whole.addresses == expected);
    RC_ASSERT(whole.why == Stop::root);

    // With less to go on, it finds the inner frames, and says so unless those are all.
    const Bytes part = Bytes(recorded.stack).first(any_in<std::size_t>(0, recorded.stack.size()));
    for (const Registers& registers : {recorded.registers, as_proc_gives(recorded.registers)}) {
      const Unwound found = code.unwind(registers, part);
      RC_ASSERT(found.addresses.size() <= expected.size());
      RC_ASSERT(std::equal(found.addresses.begin(), found.addresses.end(), expected.begin()));
      RC_ASSERT(found.why != Stop::root || found.addresses == expected);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Properties, AgainstLibdw,
                         testing::Values(Words{"gcc", "-O2"}, Words{"gcc", "-O0"},
                                         Words{"clang", "-O2"}),
                         [](const auto& test) { return test.param[0] + test.param[1].substr(1); });

}  // namespace
}  // namespace dwell::test
