// CPUs that go offline and come online during a recording.
#include "record/each_backend.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

class Hotplug : public EachBackend {
 protected:
  void SetUp() override {
    if (!in_test_guest()) GTEST_SKIP() << "only the test guest's CPUs are taken offline";
    EachBackend::SetUp();
  }
  void TearDown() override {
    if (in_test_guest()) set_online(true);
  }

  static void set_online(bool online) {
    write_setting("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0");
  }

  // Each round is a new program, whose mappings and samples all come from the second CPU.
  std::unique_ptr<Process> start_target(const Cgroup* group = nullptr) const {
    const Words command = Words{"sh", "-c",
                                R"(trap 'go=1' USR1; echo ready
                                   until [ "$go" ]; do sleep 0.1; done
                                   for round in 1 2 3 4 5; do taskset 2 "$@"; done)",
                                "sh"} +
                          live.workload({"spin", "600"});
    auto target = live.start_ready(command);
    if (group != nullptr) {
      write_setting(group->path() + "/cgroup.procs", std::to_string(target->pid()));
    }
    return target;
  }

  void expect_recorded(Process& recorder, Process& target) const {
    target.signal(SIGUSR1);
    const Profile profile = live.finish(recorder, &target);

    EXPECT_GT(profile.time_where("state = 'running' AND " + under({"main", "cpu_work"})),
              profile.total("workload", "running") / 4)
        << profile.heaviest() << profile.outcome();
    EXPECT_GT(profile.total("workload", "running"), 0);
    EXPECT_TRUE(profile.totals_tile_lives());
  }
};

TEST_P(Hotplug, ACpuThatComesBackIsRecordedAgain) {
  const Cgroup group;
  const auto target = start_target(&group);
  const auto recorder = live.start_recording({"--stop", "--cgroup", group.path()});
  // So that the recorder never sees it gone.
  ASSERT_TRUE(suspend(*recorder));
  set_online(false);
  set_online(true);
  recorder->signal(SIGCONT);
  expect_recorded(*recorder, *target);
}

TEST_P(Hotplug, ACpuThatWasOfflineAtTheStartIsRecorded) {
  set_online(false);
  const auto target = start_target();
  const auto recorder = live.attach(*target, {"--stop"});
  set_online(true);
  expect_recorded(*recorder, *target);
}

DWELL_ON_EACH_BACKEND(Hotplug);

}  // namespace
}  // namespace dwell::test
