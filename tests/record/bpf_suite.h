// What the tests of the bpf backend share.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/text.h"
#include "os/procfs.h"
#include "record/fixture/live.h"

namespace dwell::test {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline constexpr Tolerance kBpfTolerance{0.03, 3 * kMillisecond};

class BpfSuite : public testing::Test {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  const Live live;
};

// The distinct values of a column among the waits under a function. Preemptions are left out, since
// they can come anywhere.
inline Words of_waits(const Profile& profile, const std::string& column,
                      const std::string& function) {
  return profile.column("SELECT DISTINCT " + column +
                        " FROM waits WHERE state NOT IN ('runnable', 'throttled') AND " +
                        under({function}) + " ORDER BY 1");
}

// Waits until the main thread is in a state, such as 'S' for sleeping or 'T' for stopped.
inline bool reaches_state(const Process& process, char state) {
  return eventually([&] {
    const std::string status = read_file(proc_path(Pid{process.pid()}, "status")).value_or("");
    return status_field(status, "State").value_or("").starts_with(state);
  });
}

}  // namespace dwell::test
