#include "unwind/process_code.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/mapped_file.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

void ProcessCode::refresh() {
  mappings_ = maps_of(pid_).value_or(mappings_);
  std::erase_if(mappings_, [](const MapsLine& line) { return !line.executable; });
}

const MapsLine* ProcessCode::mapping_at(std::uint64_t address) const {
  for (const MapsLine& line : mappings_) {
    if (address - raw(line.start) < line.size) return &line;
  }
  return nullptr;
}

std::optional<Code> ProcessCode::code_at(ProcessAddress address) {
  const MapsLine* line = mapping_at(raw(address));
  if (line == nullptr) return std::nullopt;
  if (line->inode == 0 && line->path != "[vdso]") return Code{};
  Module& module = modules_[line->path];
  if (!module.file) {
    module.file = open_mapped_elf(pid_, *line);
    module.rules = std::make_unique<RuleTable>(*module.file);
  }
  const auto in_file =
      module.file->address_of(FileOffset{raw(line->offset) + raw(address) - raw(line->start)});
  return in_file ? Code{module.rules.get(), raw(address) - raw(*in_file)} : Code{};
}

std::string ProcessCode::describe(std::uint64_t address) {
  const MapsLine* line = mapping_at(address);
  if (line == nullptr) return fmt::format("{:x}", address);
  return fmt::format("{}+{:x}", line->path.substr(line->path.rfind('/') + 1),
                     address - code_at(ProcessAddress{address})->bias);
}

std::vector<std::byte> ProcessCode::copy_stack(std::uint64_t sp, std::size_t most) const {
  std::vector<std::byte> bytes(most);
  const iovec local{bytes.data(), most};
  const iovec remote{reinterpret_cast<void*>(sp), most};
  const ssize_t size = process_vm_readv(raw(pid_), &local, 1, &remote, 1, 0);
  bytes.resize(size < 0 ? 0 : size);
  return bytes;
}

Unwound ProcessCode::unwind(const Registers& registers, Bytes stack, UnwindMode mode) {
  std::array<ProcessAddress, 128> out{};
  const Walk walk = dwell::unwind(registers, stack, *this, mode, out);
  Unwound result{.why = walk.why};
  for (std::size_t i = 0; i < walk.depth; ++i) result.addresses.push_back(raw(out[i]));
  return result;
}

pid_t start_traced(const std::string& program, const std::string& argument) {
  const pid_t pid = fork();
  if (pid == 0) {
    // What a frame finds in uninitialised memory depends on the stack's alignment.
    personality(ADDR_NO_RANDOMIZE);
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execle(program.c_str(), argument.c_str(), nullptr, std::array<char*, 1>{}.data());
    _exit(127);
  }
  waitpid(pid, nullptr, 0);
  return pid;
}

ThreadState state_of(pid_t tid) {
  user_regs_struct r{};
  ptrace(PTRACE_GETREGS, tid, nullptr, &r);
  Registers registers;
  unsigned number = 0;
  for (const std::uint64_t value : {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                    r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}) {
    registers.set(static_cast<Reg>(number++), value);
  }
  return {registers, static_cast<long>(r.orig_rax)};
}

Registers as_proc_gives(const Registers& registers) {
  Registers fewer = registers;
  for (const Reg reg :
       {Reg::ax, Reg::bx, Reg::cx, Reg::bp, Reg::r11, Reg::r12, Reg::r13, Reg::r14, Reg::r15}) {
    fewer.forget(reg);
  }
  return fewer;
}

void compile(const Words& command, const std::string& source, const std::string& output) {
  const Outcome outcome =
      run(command + Words{"-o", output, source_path("tests/unwind/programs/" + source)},
          {.environment = {"GOCACHE=" + output + ".cache", "CGO_ENABLED=0"}});
  ASSERT_EQ(outcome.status, 0) << outcome;
}

}  // namespace dwell::test
