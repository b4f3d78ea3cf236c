#include "base/error.h"

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace dwell {

std::string errno_text(int error) {
  std::string text = std::generic_category().message(error);
  if (!text.empty()) text[0] = static_cast<char>(std::tolower(text[0]));
  return text;
}

void check_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "dwell: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace dwell
