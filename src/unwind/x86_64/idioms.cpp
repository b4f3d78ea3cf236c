#include "unwind/x86_64/inference.h"

namespace dwell::x86_64 {
namespace {

using Op = Instruction::Op;

// Whether `ip` is from `first` to `last` bytes into the pattern.
bool is_within(Decoder& decoder, std::uint64_t ip, std::string_view pattern, unsigned first,
               unsigned last) {
  for (unsigned offset = first; offset <= last; ++offset) {
    if (decoder.matches(ip - offset, pattern)) return true;
  }
  return false;
}

// At the trampoline the stack pointer is at a ucontext_t, whose registers begin 40 bytes in.
Rule signal_rule() {
  Rule rule{.kind = Rule::Kind::signal, .cfa_offset = 0};
  std::int64_t offset = 40;
  for (const Reg reg :
       {Reg::r8, Reg::r9, Reg::r10, Reg::r11, Reg::r12, Reg::r13, Reg::r14, Reg::r15, Reg::di,
        Reg::si, Reg::bp, Reg::bx, Reg::dx, Reg::ax, Reg::cx, Reg::sp, Reg::ip}) {
    rule.recoveries.push_back({reg, Recovery::How::at_cfa, offset});
    offset += 8;
  }
  return rule;
}

// mov $SYS_rt_sigreturn,%rax; syscall
bool is_signal_trampoline(Decoder& decoder, std::uint64_t ip) {
  return is_within(decoder, ip, "48 c7 c0 0f 00 00 00 0f 05", 0, 7) ||
         is_within(decoder, ip, "b8 0f 00 00 00 0f 05", 0, 5);
}

// The straight run of instructions at the entry point, provided that it calls something without
// making a frame. Some libraries have their first function as entry point, and it fails that test.
bool is_entry_code(Decoder& decoder, std::uint64_t entry, std::uint64_t ip) {
  constexpr std::uint64_t kLongest = 128;
  if (entry == 0 || ip - entry > kLongest) return false;
  std::optional<std::uint64_t> last;
  for (auto at = decoder.at(entry); at && at->address - entry < kLongest;
       at = decoder.at(at->next)) {
    const bool makes_frame =
        at->op == Op::push || (at->op == Op::move && at->to == Reg::sp && at->offset < 0);
    if (makes_frame || at->op == Op::branch || at->op == Op::ret || at->op == Op::trap) break;
    if (at->op == Op::call) last = at->next;
    if (at->op != Op::jump) continue;
    // glibc's loader ends with a jump to the program's own entry point.
    if (last && !at->target) last = at->address;
    break;
  }
  return last && ip <= *last;
}

}  // namespace

std::optional<Rule> recognise(Decoder& decoder, std::uint64_t entry, std::uint64_t ip,
                              bool after_call) {
  if (is_signal_trampoline(decoder, ip)) return signal_rule();
  // glibc's __start_context, which makecontext() gives a fiber as its return address.
  if (decoder.matches(ip, "48 89 dc 48 8b 3c 24 48 85 ff")) {
    return Rule{.kind = Rule::Kind::fiber_root};
  }
  // musl's __clone, in the new thread: xor %ebp,%ebp; pop %rdi; call *%r9; then it exits.
  const bool starts_thread = is_within(decoder, ip, "31 ed 5f 41 ff d1 89 c7 31 c0 b0 3c", 0, 12);
  // runtime.goexit, for a Go program whose function table is of no use: nop; call; nop.
  const bool starts_goroutine = after_call && decoder.matches(ip - 2, "cc 90 e8 .. .. .. .. 90 cc");
  if (starts_thread || starts_goroutine || is_entry_code(decoder, entry, ip)) {
    return Rule{.kind = Rule::Kind::root};
  }
  // From the system call of clone or clone3 to where the two threads part, in glibc and in musl.
  if (!after_call && (is_within(decoder, ip, "0f 05 48 85 c0 7c .. 74 01 c3 31 ed", 0, 9) ||
                      is_within(decoder, ip, "0f 05 85 c0 75 .. 31 ed 5f", 0, 4))) {
    Rule rule = plain_rule(Reg::sp, 8);
    rule.kind = Rule::Kind::after_clone;
    return rule;
  }
  return std::nullopt;
}

}  // namespace dwell::x86_64
