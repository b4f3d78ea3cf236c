// Recording with fewer rights than root's, or from inside a container.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "record/bpf_suite.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

using Rights = BpfSuite;

// Changes a kernel setting for the object's life. For the test guest only.
class Sysctl {
 public:
  Sysctl(const std::string& name, int value)
      : path_("/proc/sys/" + name), before_(sysctl_value(name).value()) {
    write_setting(path_, std::to_string(value));
  }
  Sysctl(const Sysctl&) = delete;
  Sysctl& operator=(const Sysctl&) = delete;
  ~Sysctl() { write_setting(path_, std::to_string(before_)); }

 private:
  std::string path_;
  int before_;
};

// Debian's level 3 reserves perf events for CAP_SYS_ADMIN.
Words capabilities_for_bpf() {
  Words capabilities{"bpf", "perfmon", "sys_ptrace", "syslog"};
  if (sysctl_value("kernel/perf_event_paranoid") > 2) capabilities.emplace_back("sys_admin");
  return capabilities;
}

void expect_refusal(const Outcome& outcome, const std::string& cause, const std::string& remedy) {
  EXPECT_EQ(outcome.status, 1) << outcome;
  const std::size_t remedies = outcome.err.find("  try: ");
  ASSERT_NE(remedies, std::string::npos) << outcome;
  EXPECT_THAT(outcome.err.substr(0, remedies), HasSubstr(cause));
  EXPECT_THAT(outcome.err.substr(remedies), HasSubstr(remedy));
}

void expect_whole_sleeps(const Profile& profile, const std::string& backend) {
  EXPECT_EQ(profile.recording().meta("backend"), backend);
  EXPECT_GT(profile.time_where(under({"_start", "main", "long_sleeps"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Rights, BpfNeedsOnlyTheDocumentedCapabilities) {
  const Live nobody("bpf", User::nobody);
  const auto roots = live.start_ready(live.workload({"when_told", "sleep"}));
  const auto recorder = live.start(
      as_nobody(nobody.recorder({"-p", std::to_string(roots->pid())}), capabilities_for_bpf()));
  await_output(*recorder, "dwell: recording");
  roots->signal(SIGUSR1);
  const Profile profile = nobody.finish(*recorder);

  expect_whole_sleeps(profile, "bpf");
  EXPECT_GT(profile.time_under("do_nanosleep_[k]"), 0) << profile.heaviest();
}

TEST_F(Rights, ForOnesOwnCommandBpfAndPerfmonAreEnough) {
  std::optional<Sysctl> paranoid;
  if (in_test_guest()) paranoid.emplace("kernel/perf_event_paranoid", 2);
  if (sysctl_value("kernel/perf_event_paranoid") > 2) GTEST_SKIP() << "perf_event_paranoid is 3";
  const Live nobody("bpf", User::nobody);
  const Words recorder = nobody.recorder(Words{"--"} + nobody.workload({"sleep"}));

  expect_whole_sleeps(nobody.finish(*live.start(as_nobody(recorder, {"bpf", "perfmon"}))), "bpf");
}

TEST_F(Rights, InsideAPidNamespaceIdsAreThatNamespaces) {
  const Words unshare{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child"};
  if (live.run(unshare + Words{"true"}).status != 0) GTEST_SKIP() << "unshare is refused";
  const Words command = Words{"sh", "-c", R"(echo pid $$; exec "$@")", "sh"} +
                        live.workload({"in_turn", "sleep", "wakers"});
  const Profile profile = live.finish(*live.start(unshare + live.recorder(Words{"--"} + command)));

  expect_whole_sleeps(profile, "bpf");
  EXPECT_THAT(profile.column("SELECT DISTINCT pid FROM threads"),
              ElementsAre(std::to_string(profile.own("pid"))));
  EXPECT_THAT(of_waits(profile, "(SELECT name FROM threads WHERE tid = waker_tid)", "await_thread"),
              Contains("waker"));
}

TEST_F(Rights, UnderSudoTheRecordingBelongsToTheCaller) {
  const auto recorder =
      live.start(live.recorder({"--", "true"}), {"SUDO_UID=1234", "SUDO_GID=567"});
  live.finish(*recorder);

  struct stat file {};
  ASSERT_EQ(stat(live.file().c_str(), &file), 0);
  EXPECT_EQ(file.st_uid, 1234);
  EXPECT_EQ(file.st_gid, 567);
}

TEST(TooFewRights, ForBpf) {
  const Live live("bpf", User::nobody);
  const Outcome outcome = live.run(live.recorder({"--", "sh", "-c", "echo ran"}));

  expect_refusal(outcome, "bpf", "sudo");
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(access(live.file().c_str(), F_OK), -1);
}

TEST(TooFewRights, ForAnotherUsersProcess) {
  if (geteuid() != 0) GTEST_SKIP() << "it takes root to be two users";
  const Live root;
  const Live nobody("auto", User::nobody);
  const auto target = root.start_ready(root.workload({"hang"}));
  const std::string pid = std::to_string(target->pid());

  expect_refusal(nobody.run(nobody.recorder({"-p", pid})), "another user", "sudo");
  EXPECT_EQ(access(nobody.file().c_str(), F_OK), -1);
}

TEST(TooFewRights, ForTheOutputFolder) {
  const Live live("proc", User::nobody);
  DWELL_SKIP_IF(live.obstacle());
  const std::string closed = live.dir() / "closed";
  ASSERT_EQ(mkdir(closed.c_str(), 0555), 0);
  const Outcome outcome =
      live.run(live.dwell({"record", "-o", closed + "/out.dwell", "--", "sh", "-c", "echo ran"}));

  expect_refusal(outcome, "ermission denied", "-o");
  EXPECT_EQ(outcome.out, "");
}

class KernelSettings : public testing::Test {
 protected:
  void SetUp() override {
    if (!in_test_guest()) GTEST_SKIP() << "only the test guest's settings are changed";
  }

  const Live nobody{"auto", User::nobody};
};

TEST_F(KernelSettings, AtParanoid2AnOrdinaryUserGetsPerf) {
  const Sysctl paranoid("kernel/perf_event_paranoid", 2);
  const Profile profile = nobody.record(nobody.workload({"sleep", "1000"}));

  expect_whole_sleeps(profile, "perf");
  EXPECT_THAT(profile.outcome().err, HasSubstr("waker"));
}

TEST_F(KernelSettings, AtParanoid3AnOrdinaryUserGetsProc) {
  const Sysctl paranoid("kernel/perf_event_paranoid", 3);
  const Profile profile = nobody.record(nobody.workload({"sleep", "1000"}));

  expect_whole_sleeps(profile, "proc");
  expect_refusal(nobody.run(nobody.dwell({"record", "--backend", "perf", "--", "true"})),
                 "perf_event_paranoid", "kernel.perf_event_paranoid=2");
}

TEST_F(KernelSettings, Yama1AllowsACommandAndForbidsAttaching) {
  const Sysctl paranoid("kernel/perf_event_paranoid", 3);
  const Sysctl yama("kernel/yama/ptrace_scope", 1);
  expect_whole_sleeps(nobody.record(nobody.workload({"sleep", "1000"})), "proc");

  const auto target = nobody.start_ready(nobody.workload({"hang"}));
  const Words attach = nobody.recorder({"-d", "1s", "-p", std::to_string(target->pid())});
  expect_refusal(nobody.run(attach), "ptrace_scope", "sudo");
}

}  // namespace
}  // namespace dwell::test
