// Real processes whose binaries are hard to reach, or whose code is generated.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>

#include "base/fd.h"
#include "base/text.h"
#include "record/fixture/live.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Copies one of the programs of programs/ to where the test's user can reach it.
std::string install(const Live& live, const std::string& built, const std::string& name) {
  std::string path = live.dir() / name;
  const Outcome outcome = run({"install", "-D", build_path("tests/ingest/" + built), path});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return path;
}

Words host_waiting_in_alpha(const Live& live) {
  return {install(live, "plugin_host", "host"), "wait",
          install(live, "libplugin_alpha.so", "lib.so"), "in_alpha"};
}

// Once the target waits on its lock, a recording of any length has it there.
Profile record_waiting(const Live& live, pid_t pid) {
  const std::string call = "/proc/" + std::to_string(pid) + "/syscall";
  EXPECT_TRUE(eventually([&] { return read_file(call).value_or("").starts_with("202 "); }));
  return live.finish(*live.start(live.recorder({"-d", "50ms", "-p", std::to_string(pid)})));
}

testing::AssertionResult has_whole_stack(const Profile& profile, const Words& frames) {
  const std::string whole = " AND stack_id IN (SELECT stack_id FROM stacks WHERE complete)";
  if (profile.time_where(under(frames) + whole) > 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << profile.heaviest() << profile.outcome().err;
}

struct Recorder {
  const char* backend;
  User user;
};

class Binaries : public testing::TestWithParam<Recorder> {
 protected:
  const Live live{GetParam().backend, GetParam().user};
};

TEST_P(Binaries, ThatWereDeletedOrReplacedAreReadThroughTheProcess) {
  DWELL_SKIP_IF(live.obstacle());
  // Yama lets an ordinary user attach to descendants only.
  const bool confined = read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0")[0] != '0';
  if (confined && GetParam().user == User::nobody) GTEST_SKIP() << "Yama forbids -p";
  const Words command = host_waiting_in_alpha(live);
  const auto target = live.start_ready(command);
  ASSERT_EQ(unlink(command[0].c_str()), 0);
  ASSERT_EQ(std::rename(install(live, "libplugin_omega.so", "new.so").c_str(), command[2].c_str()),
            0);

  {
    const Profile profile = record_waiting(live, target->pid());
    EXPECT_TRUE(has_whole_stack(profile, {"main", "in_alpha", "wait_in_host"}));
    EXPECT_EQ(profile.time_under("in_omega"), 0);
    EXPECT_THAT(profile.column("SELECT name FROM locks"), ElementsAre(EndsWith("hidden_lock")));
    // Without root the library is rebuilt from memory, which holds only its exported names.
    const Words hidden = profile.column("SELECT name FROM frames WHERE name LIKE '%_in_plugin'");
    EXPECT_EQ(hidden.size(), GetParam().user == User::self ? 2U : 0U);
  }
  // But also its build id.
  install(live, "libplugin_alpha.so", "symbols/libplugin_alpha.so");
  const Outcome outcome = live.run(live.dwell({"symbolize", "--debug-dir", "symbols"}));
  EXPECT_EQ(Profile(live.file(), outcome)
                .integer("SELECT count(*) FROM frames WHERE name LIKE '%_in_plugin'"),
            2)
      << outcome;
}

TEST_P(Binaries, LoadedInTurnAtOneAddressKeepTheirOwnNames) {
  DWELL_SKIP_IF(live.obstacle());
  const Words alpha{install(live, "libplugin_alpha.so", "alpha.so"), "in_alpha"};
  const Words omega{install(live, "libplugin_omega.so", "omega.so"), "in_omega"};
  const Profile profile =
      live.record(Words{install(live, "plugin_host", "host"), "work"} + alpha + omega);
  ASSERT_EQ(profile.own("in_alpha"), profile.own("in_omega")) << "the loader chose another address";
  for (const char* function : {"in_alpha", "in_omega"}) {
    EXPECT_TRUE(has_whole_stack(profile, {"main", function, "work_in_host"}));
  }
  const auto times = [&](const std::string& function) {
    return " FROM samples WHERE state = 'running' AND " + under({function, "work_in_host"});
  };
  EXPECT_LT(profile.integer("SELECT max(ts)" + times("in_alpha")),
            profile.integer("SELECT min(ts)" + times("in_omega")));
}

INSTANTIATE_TEST_SUITE_P(, Binaries,
                         testing::Values(Recorder{"bpf", User::self},
                                         Recorder{"perf", User::nobody}),
                         [](const auto& test) { return test.param.backend; });

std::optional<std::string> namespaces_obstacle(const Live& live) {
  if (auto obstacle = live.obstacle()) return obstacle;
  const Outcome outcome = run({"unshare", "--mount", "--pid", "--fork", "true"});
  return outcome.status == 0 ? std::nullopt : std::optional(outcome.err);
}

TEST(MountNamespace, ItsBinaryIsReadAndNotOursAtThatPath) {
  const Live live;
  DWELL_SKIP_IF(namespaces_obstacle(live));
  const std::string path = install(live, "libplugin_omega.so", "app/lib.so");
  install(live, "libplugin_alpha.so", "lower/lib.so");
  install(live, "plugin_host", "upper/host");
  // As containers do, where there is overlayfs: it gives a file two device numbers.
  const char* script = R"(
    mount -t overlay -o lowerdir=upper:lower none app ||
      { mount -t tmpfs none app && cp upper/* lower/* app; } && exec app/host wait "$0" in_alpha)";
  const auto target = live.start_ready({"unshare", "--mount", "sh", "-c", script, path});
  EXPECT_TRUE(has_whole_stack(record_waiting(live, target->pid()), {"main", "in_alpha"}));
}

TEST(ShortProcesses, HaveWholeStacksWithNames) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  const Profile profile = live.record({"sh", "-c", "for i in $(seq 30); do sleep 0.003; done"});
  EXPECT_THAT(
      profile.column("SELECT DISTINCT complete AND array_to_string(frames, ' ') LIKE "
                     "'%libc_start_main%nanosleep%' FROM waits JOIN stacks USING (stack_id) "
                     "WHERE syscall = 'clock_nanosleep'"),
      ElementsAre("true"))
      << profile.heaviest();
  EXPECT_THAT(profile.column("SELECT cause FROM losses WHERE cause LIKE '%module%'"), IsEmpty());
}

TEST(DamagedModule, CostsItsOwnNamesAndOneWarning) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  // The loader never looks at the section headers, which come last.
  const std::string library = install(live, "libplugin_alpha.so", "lib.so");
  ASSERT_EQ(run({"truncate", "--size=-1000", library}).status, 0);
  const Profile profile =
      live.record({install(live, "plugin_host", "host"), "work", library, "in_alpha"});
  EXPECT_TRUE(has_whole_stack(profile, {"main", "work_in_host"}));
  EXPECT_THAT(profile.column("SELECT name FROM frames WHERE name LIKE 'lib.so+0x%'"),
              Not(IsEmpty()));
  Words warnings;
  for (const std::string_view line : split(profile.outcome().err, '\n')) {
    if (line.find("lib.so") != line.npos) warnings.emplace_back(line);
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("damaged")));
}

TEST(Stripped, BinaryGetsItsFramesAndLocksNamedAfterwards) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  const Words command = host_waiting_in_alpha(live);
  ASSERT_EQ(run({"sh", "-ec",
                 "mkdir symbols; for f in host lib.so; do "
                 "objcopy --only-keep-debug $f symbols/$f.debug; strip $f; done"},
                {live.dir().path()})
                .status,
            0);
  const auto target = live.start_ready(command);
  EXPECT_THAT(record_waiting(live, target->pid()).column("SELECT name FROM locks"),
              ElementsAre("NULL"));

  const Outcome outcome = live.run(live.dwell({"symbolize", "--debug-dir", "symbols"}));
  EXPECT_THAT(outcome.out, HasSubstr("and 1 lock"));
  const Profile profile(live.file(), outcome);
  EXPECT_THAT(profile.column("SELECT name FROM locks"), ElementsAre(EndsWith("hidden_lock")));
  EXPECT_THAT(profile.column("SELECT array_to_string(frames, ';') FROM stacks WHERE " +
                             under({"wait_in_host"})),
              ElementsAre(testing::ContainsRegex(
                  "main;in_alpha;[^;]*hidden_in_plugin;[^;]*inlined_in_plugin;wait_in_host")));
}

// In a pid namespace and with a /tmp of its own, so its map is under a name and in a place that
// only it sees, and leaves with it.
Words in_container(const Words& command) {
  return Words{"unshare",
               "--mount",
               "--pid",
               "--fork",
               "--mount-proc",
               "sh",
               "-c",
               "mount -t tmpfs none /tmp && cd /tmp && \"$@\"",
               "sh"} +
         command;
}

Nanos time_in_frame_like(const Profile& profile, const std::string& pattern) {
  return profile.time_where(
      "stack_id IN (SELECT stack_id FROM (SELECT stack_id, unnest(frames) AS frame FROM stacks) "
      "WHERE frame LIKE '" +
      pattern + "')");
}

TEST(Jit, NodeFramesAreNamedFromItsOwnTmp) {
  const Live live;
  DWELL_SKIP_IF(namespaces_obstacle(live));
  if (!on_path("node")) GTEST_SKIP() << "node is not installed";
  std::string script = R"(
    function napInScript() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200); }
    napInScript();)";
  // The container's /tmp ends with it, and a sanitized recorder can be seconds behind.
  if (kSanitized) script += "setTimeout(() => {}, 4000);";
  const Profile profile = live.record(in_container(
      {"node", "--perf-basic-prof", "--interpreted-frames-native-stack", "-e", script}));
  EXPECT_GE(time_in_frame_like(profile, "%napInScript%"), 190 * kMillisecond) << profile.heaviest();
}

TEST(Jit, JavaFramesAreNamedFromTheMapThatItWritesAtExit) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  if (!on_path("javac")) GTEST_SKIP() << "no JDK is installed";
  // The second nap outlasts a commit, so the first is written before there is a map.
  live.dir().write("Nap.java", R"(
    public class Nap {
      static void napInJava(long ms) throws Exception { Thread.sleep(ms); }
      public static void main(String[] arguments) throws Exception { napInJava(200); napInJava(1500); }
    })");
  ASSERT_EQ(live.run({"javac", "Nap.java"}).status, 0);
  const Profile profile = live.record(
      {"sh", "-c",
       "echo pid $$; exec java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
       "-XX:+DumpPerfMapAtExit -Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet "
       "-XX:CompileCommand=compileonly,Nap::* -XX:CompileCommand=dontinline,Nap::* Nap"});
  unlink(("/tmp/perf-" + std::to_string(profile.own("pid")) + ".map").c_str());
  EXPECT_GE(time_in_frame_like(profile, "%Nap.napInJava%"), 1690 * kMillisecond)
      << profile.heaviest();
}

}  // namespace
}  // namespace dwell::test
