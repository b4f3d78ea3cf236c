// System calls, for people and for programs. docs/syscalls.md describes both.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/syscalls.h"
#include "render/listing.h"

namespace dwell {

// With at most `most` names.
std::string syscalls_text(const Listing& listing, const Profile& profile,
                          const SyscallReport& report, std::size_t most);
std::string syscalls_json(const Profile& profile, const SyscallReport& report);

}  // namespace dwell
