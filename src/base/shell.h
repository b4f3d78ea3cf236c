// For commands that dwell prints and the user pastes.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// The word, quoted if a shell would take any of it for something else.
std::string shell_word(std::string_view word);

}  // namespace dwell
