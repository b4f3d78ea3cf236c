// The ways in which one file's bytes get stored.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace dwell::test {

inline constexpr std::array kCompressors{"gzip", "zstd", "xz"};

// By the real program, one of kCompressors.
std::string compressed(const std::string& program, std::string_view bytes);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

}  // namespace dwell::test
