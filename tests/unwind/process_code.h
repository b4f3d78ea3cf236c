// A live process as the unwinder sees it.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "os/procfs.h"
#include "unwind/unwind.h"

namespace dwell::test {

struct Unwound {
  std::vector<std::uint64_t> addresses;
  Stop why = Stop::no_rule;
};

class ProcessCode : public CodeMap {
 public:
  explicit ProcessCode(Pid pid) : pid_(pid) { refresh(); }

  void refresh();
  std::optional<Code> code_at(ProcessAddress address) override;
  // "libc.so.6+1a2b", for messages.
  std::string describe(std::uint64_t address);

  // From `sp` up, as far as it can be read.
  std::vector<std::byte> copy_stack(std::uint64_t sp, std::size_t most = 64 << 10) const;
  Unwound unwind(const Registers& registers, Bytes stack, UnwindMode mode = UnwindMode::automatic);

 private:
  struct Module {
    std::unique_ptr<ElfFile> file;
    std::unique_ptr<RuleTable> rules;
  };
  const MapsLine* mapping_at(std::uint64_t address) const;

  Pid pid_;
  std::vector<MapsLine> mappings_;
  std::map<std::string, Module> modules_;
};

// Leaves the program stopped at its first instruction, with `argument` as its only word.
pid_t start_traced(const std::string& program, const std::string& argument);

struct ThreadState {
  Registers registers;
  long syscall = -1;
};
ThreadState state_of(pid_t tid);

// What /proc tells of a waiting thread: the ip, the sp and a system call's arguments.
Registers as_proc_gives(const Registers& registers);

// Compiles one of tests/unwind/programs with `command` into `output`.
void compile(const std::vector<std::string>& command, const std::string& source,
             const std::string& output);

}  // namespace dwell::test
