// Files that dwell_embed() of cmake/Targets.cmake linked into the program.
#pragma once

#include <string_view>

// At global scope: declares `std::string_view embedded_SYMBOL()`. A NUL follows the bytes.
#define DWELL_EMBEDDED(symbol)                                                      \
  extern "C" const char dwell_embedded_##symbol[], dwell_embedded_##symbol##_end[]; \
  inline std::string_view embedded_##symbol() {                                     \
    return {static_cast<const char*>(dwell_embedded_##symbol),                      \
            static_cast<const char*>(dwell_embedded_##symbol##_end)};               \
  }
