// The fuzz targets of the parsers that are no readers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"

namespace dwell::test {

struct FuzzedParser {
  // Takes any bytes, and aborts if the parser breaks a promise. Returns how many things it
  // understood, which tells whether a seed gets past the parser's first checks.
  std::size_t (*run)(std::string_view input);
  std::vector<std::string> seeds;
};

#define DWELL_PARSER(name) FuzzedParser name##_parser();
#include "fuzz/parsers/parsers.inc"
#undef DWELL_PARSER

struct NamedParser {
  std::string_view name;
  FuzzedParser (*make)();
};

inline constexpr NamedParser kFuzzedParsers[] = {
#define DWELL_PARSER(name) {#name, name##_parser},
#include "fuzz/parsers/parsers.inc"
#undef DWELL_PARSER
};

inline Bytes bytes_in(std::string_view text) { return std::as_bytes(std::span(text)); }

// The numbers as they lie in memory, one after the other.
template <class... Numbers>
std::string packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

}  // namespace dwell::test
