// A recording in, a command's output out.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "recordings/builder.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

inline constexpr Nanos kMs = kMillisecond;

class ReadingTest : public testing::Test {
 protected:
  void given(const RecordingBuilder& builder) { builder.write(dir_ / "recording.dwell"); }

  // In the recording's folder, with a fixed time zone and no width unless `environment` gives one.
  Outcome attempt(const Words& arguments, const Words& environment = {}) {
    return run_dwell(arguments, {.directory = dir_.path(),
                                 .environment = Words{"TZ=UTC", "COLUMNS="} + environment});
  }

  std::string output(const Words& arguments, const Words& environment = {}) {
    const Outcome outcome = attempt(arguments, environment);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  std::string folded(const Words& filters = {}, const Words& environment = {}) {
    return output(Words{"export", "--format", "folded"} + filters, environment);
  }

  ScratchDir dir_;
};

}  // namespace dwell::test
