// Rules for code that has none: musl, PLTs, C runtime stubs and much hand-written assembly.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/rule.h"
#include "unwind/x86_64/decoder.h"

namespace dwell::x86_64 {

// For the few sequences of instructions whose meaning is certain: signal trampolines, and the
// code that starts a process, a thread or a fiber.
std::optional<Rule> recognise(Decoder& decoder, std::uint64_t entry, std::uint64_t ip,
                              bool after_call);

// Reads on from `ip` to the function's return or, if it has none, back to its prologue.
std::optional<Rule> infer(Decoder& decoder, std::uint64_t ip, bool after_call);

// Where the function around `ip` begins, if a prologue before `ip` leads there.
std::optional<std::uint64_t> find_start(Decoder& decoder, std::uint64_t ip, bool after_call);

}  // namespace dwell::x86_64
