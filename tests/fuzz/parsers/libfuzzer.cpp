// What libFuzzer calls. Through a link named fuzz_NAME, the program runs that line of parsers.inc.
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "fuzz/parsers/parsers.h"

namespace {

const dwell::test::FuzzedParser& parser_of_this_program() {
  static const dwell::test::FuzzedParser parser = [] {
    for (const auto& [name, make] : dwell::test::kFuzzedParsers) {
      if (program_invocation_short_name == "fuzz_" + std::string(name)) return make();
    }
    dwell::check_failed("the program's name is fuzz_PARSER", __FILE__, __LINE__);
  }();
  return parser;
}

}  // namespace

// Writes the seeds into the folder DWELL_FUZZ_SEEDS, before libFuzzer reads it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* folder = std::getenv("DWELL_FUZZ_SEEDS");
  const std::vector<std::string>& seeds = parser_of_this_program().seeds;
  for (std::size_t i = 0; folder != nullptr && i < seeds.size(); ++i) {
    std::ofstream(folder + ("/seed-" + std::to_string(i)), std::ios::binary) << seeds[i];
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parser_of_this_program().run({reinterpret_cast<const char*>(data), size});
  return 0;
}
