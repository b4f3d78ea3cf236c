// The symbols of a kernel that need not be the running one, as text in the form of /proc/kallsyms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "binary/binary_finder.h"

namespace dwell {

// From perf's cache, from `own_path` if the running kernel has this build id, or from a vmlinux.
// Empty if there are none. `release` may be empty.
std::string kernel_symbols_of(const std::string& build_id, const std::string& release,
                              const BinaryFinder& finder, const std::string& own_path);

// Nothing if the symbol is absent, or its address is hidden.
std::optional<std::uint64_t> kernel_symbol_address(std::string_view symbols, std::string_view name);

}  // namespace dwell
