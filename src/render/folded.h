// Folded stacks, the text that flame graph tools share: "thread;root;…;leaf WEIGHT".
#pragma once

#include <functional>
#include <string_view>

#include "analysis/profile.h"

namespace dwell {

// One line for each distinct stack, in the order of their names, handed over in pieces.
void write_folded(const Profile& profile, const std::function<void(std::string_view)>& write);

}  // namespace dwell
