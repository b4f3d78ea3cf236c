// What a binary offers an unwinder, as `dwell doctor` shows it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "unwind/rule_table.h"

namespace dwell {

// How much of a binary's code has something.
enum class Share : std::uint8_t { unknown, none, some, most };

struct Survey {
  std::vector<std::string_view> tables;  // The sections that have rules for its code.
  Share rules = Share::unknown;
  Share frame_pointers = Share::unknown;  // Of the functions that make a frame.
};

// All is unknown for other architectures than x86-64.
Survey survey(const ElfFile& binary, RuleTable::DebugFile debug_file);

}  // namespace dwell
