#include "read/encodings.h"

#include "base/error.h"
#include "support/process.h"

namespace dwell::test {

std::string compressed(const std::string& program, std::string_view bytes) {
  const Outcome outcome = run({program, "-1", "-c"}, {.input = std::string(bytes)});
  if (outcome.status != 0) throw Error(program + " failed: " + outcome.err);
  return outcome.out;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

}  // namespace dwell::test
