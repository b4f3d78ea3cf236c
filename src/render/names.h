// Functions' names within a width. The results are printable.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

// Without what its brackets hold, "std::sort<…>", and without anonymous namespaces, if it takes
// more than `room`. It may still do so.
std::string abbreviate(std::string_view name, std::size_t room);

// At most `room` columns: abbreviated, then without its outer scopes, "…::Parser::next", and only
// then cut.
std::string fit_name(std::string_view name, std::size_t room);

// Joins the names, abbreviated if need be. If that still takes more than `room`, an ellipsis
// replaces the later ones, except perhaps the very last.
enum class Last : bool { if_it_fits, always };
std::string join_within(const std::vector<std::string_view>& names, std::string_view separator,
                        std::size_t room, Last last);

}  // namespace dwell
