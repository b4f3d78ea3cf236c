// Each finding on a program that has the problem, and on its healthy twin.
#include <linux/magic.h>
#include <sys/vfs.h>

#include "findings/dig.h"
#include "record/bpf_suite.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

struct Case {
  std::string finding;
  std::string how;     // A backend, or "trace".
  std::string answer;  // What its command must print.
};

void PrintTo(const Case& given, std::ostream* out) { *out << given.finding; }

class FindingTiming : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    DWELL_SKIP_IF(live_.obstacle());
    if (GetParam().how != "perf") {
      DWELL_SKIP_IF(group_.emplace(Cgroup::Kind::cpu).obstacle());
      // On a busy machine, starvation would rightly come first.
      const bool version_2 = read_file(group_->path() + "/cpu.weight").has_value();
      write_setting(group_->path() + (version_2 ? "/cpu.weight" : "/cpu.shares"),
                    version_2 ? "10000" : "102400");
    }
    if (GetParam().finding == "throttling")
      group_->limit_cpu(10 * kMillisecond, 100 * kMillisecond);
    if (GetParam().finding == "slow_fsync") {
      struct statfs disk {};
      statfs(arguments_.emplace_back("/var/tmp").c_str(), &disk);
      if (disk.f_type != EXT4_SUPER_MAGIC && disk.f_type != XFS_SUPER_MAGIC) {
        GTEST_SKIP() << "/var/tmp is not on ext4 or XFS";
      }
    }
  }

  // As JSON.
  std::string report(const Words& more) {
    const Words command = live_.workload(arguments_ + more);
    live_.record(group_ ? group_->inside(command) : command, traced() ? Words{"--trace"} : Words{});
    return paste("dwell report --format json").out;
  }

  Outcome paste(const std::string& command) const {
    return test::paste(command, live_.dir().path());
  }

 private:
  static bool traced() { return GetParam().how == "trace"; }

  const Live live_ = GetParam().how == "perf" ? Live("perf", User::nobody) : Live();
  std::optional<Cgroup> group_;
  Words arguments_{"finding_" + GetParam().finding};
};

TEST_P(FindingTiming, ComesFirstAndNotForTheTwin) {
  const std::string name = R"({"name":")" + GetParam().finding + R"(","ns")";
  const std::string json = report({});
  ASSERT_TRUE(json.find(R"("findings":[)" + name) != std::string::npos) << paste("dwell report");
  const Outcome dug = paste(first_command(json));
  EXPECT_EQ(dug.status, 0) << dug;
  EXPECT_THAT(dug.out, HasSubstr(GetParam().answer));

  const std::string twin = report({"healthy"});
  EXPECT_THAT(twin, HasSubstr(R"("findings":[)"));
  EXPECT_TRUE(twin.find(name) == std::string::npos) << paste("dwell report");
}

INSTANTIATE_TEST_SUITE_P(Each, FindingTiming,
                         testing::Values(Case{"hot_lock", "bpf", "inventory_mutex"},
                                         Case{"hot_lock", "perf", "inventory_mutex"},
                                         Case{"cpu_starvation", "bpf", "cruncher"},
                                         Case{"cpu_starvation", "perf", "cruncher"},
                                         Case{"throttling", "bpf", "spin_for"},
                                         Case{"saturated_pool", "bpf", "await_answer"},
                                         Case{"saturated_pool", "perf", "await_answer"},
                                         Case{"slow_fsync", "bpf", "commit_record"},
                                         Case{"sleep_polling", "bpf", "poll_for_result"},
                                         Case{"serial_phase", "bpf", "prepare_input"},
                                         Case{"serial_phase", "trace", "prepare_input"}),
                         [](const auto& test) {
                           return test.param.finding + "_" + test.param.how;
                         });

}  // namespace
}  // namespace dwell::test
