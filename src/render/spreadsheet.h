// Text for a cell of CSV or TSV.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// With a leading ' if a spreadsheet would run it as a formula. A number such as -1.5 is none.
std::string as_plain_cell(std::string_view text);

}  // namespace dwell
