// From the symbols and modules that perf prints to frames.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/events.h"

namespace dwell::perf_script {

// "ADDRESS SYMBOL+OFFSET (MODULE)", of which only the address is always there.
struct PrintedFrame {
  std::uint64_t address = 0;
  std::string_view symbol;  // Without the offset.
  std::string_view module;
  bool closed = false;  // It ends in (MODULE) or (inlined).
};

std::optional<PrintedFrame> parse_frame(std::string_view line);

// Innermost first. There are several where a JIT names inlined methods as "outer->inner".
std::vector<NamedFrame> frames_of(const PrintedFrame& printed);

// Without parameters, return type or symbol version.
std::string_view bare_function(std::string_view symbol);

}  // namespace dwell::perf_script
