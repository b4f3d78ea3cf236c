// What a terminal shows around a tool's output, and so what people save with it.
#pragma once

#include <optional>
#include <string_view>

#include "model/events.h"

namespace dwell {

// A blank line, a comment, a shell's prompt, ^C, [...], or what bcc and bpftrace say as they start
// and stop. Many end in a number, as a stack does: "$ profile -f 30".
bool is_chatter(std::string_view line);

// What such a line says that the tool lost.
std::optional<Loss> loss_in(std::string_view line);

}  // namespace dwell
