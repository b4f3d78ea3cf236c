// Keeps the fuzz targets sound between runs of libFuzzer.
#include "fuzz/parsers/parsers.h"

#include <gtest/gtest.h>

namespace dwell::test {
namespace {

class FuzzTarget : public testing::TestWithParam<NamedParser> {};

// A target aborts where its parser breaks a promise.
TEST_P(FuzzTarget, UnderstandsItsSeedsAndSurvivesTheirDamage) {
  constexpr std::size_t kPlaces = 50;
  const FuzzedParser parser = GetParam().make();
  ASSERT_FALSE(parser.seeds.empty());
  for (const std::string& seed : parser.seeds) {
    EXPECT_GT(parser.run(seed), 0) << "seed " << &seed - parser.seeds.data();
    for (std::size_t at = 0; at < seed.size(); at += seed.size() / kPlaces + 1) {
      std::string damaged = seed;
      damaged[at] = static_cast<char>(~damaged[at]);
      parser.run(damaged);
      parser.run(seed.substr(0, at));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::ValuesIn(kFuzzedParsers),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace dwell::test
