// What libFuzzer calls. The program fuzz_NAME reads the format NAME of formats.inc.
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "fuzz/entry.h"

namespace {

const dwell::Format& format_of_this_program() {
  const std::string_view program = program_invocation_short_name;
  const dwell::Format* format = dwell::formats().data();
#define DWELL_FORMAT(name)                      \
  if (program == "fuzz_" #name) return *format; \
  ++format;
#include "read/formats.inc"
#undef DWELL_FORMAT
  dwell::check_failed("the program's name is fuzz_FORMAT", __FILE__, __LINE__);
}

}  // namespace

// libtraceevent drops a token of a malformed field. A handle that we failed to free would still
// show. NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:tep_parse_format\n"; }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const dwell::Format& format = format_of_this_program();
  dwell::test::fuzz_one(format, {reinterpret_cast<const char*>(data), size});
  return 0;
}
