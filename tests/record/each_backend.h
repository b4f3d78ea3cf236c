// For tests of what holds on all three backends.
#pragma once

#include <csignal>

#include "record/bpf_suite.h"

#define DWELL_ON_EACH_BACKEND(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(Backends, suite, testing::Values("bpf", "perf", "proc"), \
                           [](const auto& test) { return test.param; })

namespace dwell::test {

// The rootless ones record as an ordinary user.
inline Live live_on(const std::string& backend) {
  return Live(backend, backend == "bpf" ? User::self : User::nobody);
}

class EachBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  const Live live = live_on(GetParam());
};

// Whether the file, which its writer locks, has a committed row that meets the query.
inline bool has_committed(const Live& live, const std::string& file, const std::string& rows) {
  const std::string copy = live.dir().write("copy.dwell", read_file(file).value_or(""));
  return run_dwell({"sql", copy, "SELECT 'some' FROM " + rows + " LIMIT 1", "--format", "csv"})
      .out.ends_with("\nsome\n");
}

inline bool suspend(const Process& process) {
  process.signal(SIGSTOP);
  return reaches_state(process, 'T');
}

}  // namespace dwell::test
