// Checks a RapidCheck property on the same cases at every run.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <string>

namespace dwell::test {

// RC_PARAMS="seed=N max_success=M" tries other cases. RapidCheck reads that once in a process.
template <class Property>
void check_property(int cases, Property property) {
  const std::string parameters = "seed=20240517 max_success=" + std::to_string(cases);
  setenv("RC_PARAMS", parameters.c_str(), /*replace=*/0);
  EXPECT_TRUE(rc::check(property));
}

// From `least` to `most`, over the whole range even in the first and smallest cases.
template <class Number>
Number any_in(Number least, Number most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

inline bool any_bool() { return any_in(0, 1) == 1; }

}  // namespace dwell::test
