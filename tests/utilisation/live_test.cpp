// `idle` and `io` on traces of workloads with planted phases and pauses.
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

using testing::ContainsRegex;

class Utilisation : public BpfSuite {
 protected:
  std::string output(const std::string& command, const Words& options = {}) const {
    const Outcome outcome = live.run(live.dwell(Words{command, live.file()} + options));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  // The one value of a query on the analyses' views.
  std::string value(const std::string& query) const {
    return std::string(trim(split(output("sql", {query, "--format", "tsv"}), '\n').at(1)));
  }
};

using UtilisationTiming = Utilisation;
using ThirtyTwoCpus = Utilisation;

TEST_F(Utilisation, AWritersPlantedPausesShowInIo) {
  struct stat status {};
  ASSERT_EQ(stat("/var/tmp", &status), 0);
  if (major(status.st_dev) == 0) GTEST_SKIP() << "/var/tmp is not directly on a disk";
  live.record(live.workload({"paused_writer", "/var/tmp", "3", "300", "100"}),
              {"--trace", "-F", "99"});
  // Other tasks may use the disk meanwhile.
  const std::string text =
      output("io", {"--thread", "workload", "--min-wait", "290ms", "--all", "--state", "sleeping"});
  EXPECT_THAT(
      text,
      ContainsRegex("3 gaps, [^\n]*\n *[0-9]+% sleeping in clock_nanosleep [^\n]*planted_pause"));
  // The thread may also write the file system's own blocks.
  const double written = std::stod(
      value("SELECT sum(bytes) FROM io_requests WHERE op = 'write' AND thread_id IS NOT NULL"));
  EXPECT_NEAR(written / (4 * 100 * 65536), 1, 0.1);
}

TEST_F(Utilisation, ATraceNamesTheDevicesWithoutARequestQueue) {
  live.record({"true"}, {"--trace"});
  const Outcome listed =
      run({"sh", "-c", "cd /sys/block; for d in *; do [ -d $d/mq ] || echo $d; done"});
  std::string_view names = listed.out;
  if (names.empty()) GTEST_SKIP() << "every block device here has a request queue";
  for (std::string_view name; !(name = take_word(names)).empty();) {
    EXPECT_THAT(live.run(live.dwell({"io", live.file(), "--device", std::string(name)})).err,
                HasSubstr("cannot be observed"));
  }
}

// With every CPU allowed to be busy, the answer does not depend on what else the machine does.
TEST_F(Utilisation, IdleNamesWhatRan) {
  live.record(live.workload({"phases", "2", "300", "10"}), {"--trace"});
  EXPECT_THAT(output("idle", {"--busy", "9999", "--each"}), HasSubstr(" serial_phase  [workload]"));
}

TEST_F(UtilisationTiming, TheStretchesOfIdleAreTheSerialPhases) {
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2) GTEST_SKIP() << "one CPU has no parallel phase";
  live.record(live.workload({"phases", "3", "200", "200"}), {"--trace"});
  const double others = std::stod(value(
      "SELECT (sum(dur * busy_cpus) - (SELECT sum(ns) FROM thread_time WHERE state = 'running')) "
      "/ sum(dur) FROM cpu_busy"));
  if (others > 0.15) GTEST_SKIP() << "other tasks kept " << others << " CPUs busy";
  const double serial = std::stod(
      value("SELECT sum(ns) FILTER ('serial_phase' IN frames) FROM idle_activity "
            "JOIN paths USING (path_id) JOIN stacks USING (stack_id) WHERE state = 'running'"));
  EXPECT_GT(serial, 0.6 * 600e6);
  EXPECT_LT(std::stod(value("SELECT sum(dur) FROM idle_stretches")), 1.25 * 600e6);
  EXPECT_THAT(output("idle"), ContainsRegex("in futex +await_futex ← run_worker"));
}

// The recorder and the kernel take some CPUs for long when they are emulated, so the counts on the
// screen may fall short of 16 and 15. What each CPU is put down to may not differ.
TEST_F(ThirtyTwoCpus, IdleTellsOfSerialPhasesInOneScreen) {
  if (!in_test_guest() || sysconf(_SC_NPROCESSORS_ONLN) != 32) {
    GTEST_SKIP() << "it needs the guest of scripts/test-vm --cpus 32";
  }
  live.record(live.workload({"phases", "3", "2000", "50"}), {"--trace", "-F", "11"});
  // Waking DuckDB's threads on other CPUs is dear under emulation. The readers inherit this.
  cpu_set_t first;
  CPU_ZERO(&first);
  CPU_SET(0, &first);
  ASSERT_EQ(sched_setaffinity(0, sizeof first, &first), 0);
  const std::string text = output("idle");
  std::fputs(text.c_str(), stdout);
  EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 24);
  EXPECT_THAT(text, HasSubstr("At most 15 of 32 CPUs busy"));
  EXPECT_THAT(text, ContainsRegex("running +[0-9.]+ serial_phase"));
  EXPECT_THAT(text, ContainsRegex("CPUs: (1[2-6] in (futex|pselect6)(, |\n)){2}"));
  EXPECT_THAT(text, ContainsRegex("1[2-6] in futex +await_futex ← run_worker"));
  EXPECT_THAT(text, ContainsRegex("1[2-5] in pselect6 +await_pipe ← run_worker"));
  EXPECT_EQ(value(R"(
      WITH serial AS (
        SELECT stretch_id FROM idle_activity JOIN paths USING (path_id) JOIN stacks USING (stack_id)
        WHERE 'serial_phase' IN frames),
      by_call AS (SELECT cpu, syscall, sum(ns) AS ns FROM idle_causes SEMI JOIN serial USING (stretch_id)
                  WHERE cpu > 0 GROUP BY ALL)
      SELECT count(*) FILTER (call = if(cpu % 2 = 1, 'futex', 'pselect6')) || ' CPUs, '
             || (SELECT count(DISTINCT stretch_id) >= 3 FROM serial)
      FROM (SELECT cpu, arg_max(syscall, ns) AS call FROM by_call GROUP BY cpu))"),
            "31 CPUs, true");
}

}  // namespace
}  // namespace dwell::test
