// Keeps the top of a long text in sight.
#pragma once

#include <string_view>

namespace dwell {

// Shows the text through $PAGER, or less, if someone is at a terminal that is too short for it.
// Otherwise, or if there is no pager, writes it to stdout.
void page_to_stdout(std::string_view text);

}  // namespace dwell
