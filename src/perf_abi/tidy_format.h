// libtraceevent trusts its input: odd text makes it leak, or follow null pointers. A format may
// come from a stranger's file, so the library is given only text that was written here.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// The id and the fields of a tracepoint's format file, in a plain form. How to print it is left
// out, and so is any field that is not understood. Empty if it has no id.
std::string tidy_format(std::string_view format);

}  // namespace dwell
