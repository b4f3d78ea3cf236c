// Recordings, imports and exports that run out of room or are interrupted.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "record/each_backend.h"

namespace dwell::test {
namespace {

// A small file system that only its holder's mount namespace has, and that goes with the holder.
class FullDisk : public testing::Test {
 protected:
  void SetUp() override {
    DWELL_SKIP_IF(live.obstacle());
    const Words mounted{"unshare",
                        "--mount",
                        "sh",
                        "-c",
                        R"(mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@")",
                        mount_point_.path()};
    const Outcome trial = run(mounted + Words{"true"});
    if (trial.status != 0) GTEST_SKIP() << "cannot mount a file system: " << trial.err;
    holder_ = live.start_ready(mounted + live.workload({"hang"}));
  }

  std::string on_disk(const std::string& name) const {
    return proc_path(Pid{holder_->pid()}, "root") + mount_point_.path() + "/" + name;
  }

  void append(const std::string& name, const std::string& bytes) const {
    const Fd file(open(on_disk(name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    write_all(file.get(), bytes);
  }

  void fill(std::size_t room = 0) const {
    append("spare", std::string(room, 'x'));
    append("ballast", std::string(8 << 20, 'x'));
    unlink(on_disk("spare").c_str());
  }

  Words files() const {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator(on_disk(""))) {
      names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  const Live live{"proc"};

 private:
  ScratchDir mount_point_;
  std::unique_ptr<Process> holder_;
};

// Names that do not compress, of 16 bytes each.
std::string folded_stacks(std::uint64_t count) {
  std::string text;
  for (std::uint64_t i = 1; i <= count; ++i) {
    text += fmt::format("main;f{:x} {}\n", i * 0x9e3779b97f4a7c15, i);
  }
  return text;
}

TEST_F(FullDisk, EndsARecordingThatKeepsWhatItHasWhileTheCommandRunsOn) {
  const std::string file = on_disk("out.dwell");
  // Thousands of waits a second soon outgrow the free blocks that a commit can use again.
  const Words command{"sh", "-c", R"(until [ -e enough ]; do "$@" >/dev/null; done; echo survived)",
                      "sh"};
  const auto recorder = live.start(live.dwell({"record", "-o", file, "--"}) + command +
                                   live.workload({"large_stack", "1", "40", "100"}));
  ASSERT_TRUE(eventually([&] {
    return has_committed(live, file, "waits WHERE " + under({"main", "sleep_at_bottom"}));
  }));
  fill();
  await_output(*recorder, "no space left");
  live.dir().write("enough", "");
  const Outcome outcome = recorder->wait();

  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.out, "survived\n");
  EXPECT_THAT(outcome.err, HasSubstr("free space"));
  EXPECT_THAT(files(), ElementsAre("ballast", "out.dwell"));
  const Profile profile(live.dir().write("kept.dwell", read_file(file).value()), outcome);
  EXPECT_GT(profile.time_where(under({"main", "sleep_at_bottom"})), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(FullDisk, ARecordingThatCannotBeginRunsNothingAndHarmsNoOlderOne) {
  append("out.dwell", "older");
  fill(20 << 10);
  const Outcome outcome =
      live.run(live.dwell({"record", "-o", on_disk("out.dwell"), "--", "echo", "ran"}));

  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("no space left"));
  EXPECT_THAT(files(), ElementsAre("ballast", "out.dwell"));
  EXPECT_EQ(read_file(on_disk("out.dwell")), "older");
}

TEST_F(FullDisk, AnImportOrExportLeavesNothingAndHarmsNoOlderFile) {
  const std::string stacks = live.dir().write("stacks", folded_stacks(10'000));
  ASSERT_EQ(run_dwell({"import", stacks, "-o", live.file()}).status, 0);
  append("out", "older");
  fill(40 << 10);

  std::vector<Words> commands{{"import", stacks}};
  for (const char* format : {"folded", "pprof", "perfetto", "parquet"}) {
    commands.push_back({"export", live.file(), "--format", format});
  }
  for (const Words& command : commands) {
    SCOPED_TRACE(command.back());
    const Outcome outcome = run_dwell(command + Words{"-o", on_disk("out")});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("no space left"));
    EXPECT_THAT(files(), ElementsAre("ballast", "out"));
    EXPECT_EQ(read_file(on_disk("out")), "older");
  }
}

TEST(InterruptedExport, LeavesNothingUnderItsNameAndHarmsNoOlderFile) {
  const ScratchDir dir;
  const std::string older = dir.write("older", "older");
  ASSERT_EQ(mkfifo((dir / "pipe").c_str(), 0600), 0);

  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    for (const std::string& output : {older, dir / "new"}) {
      Process process({"env", "--default-signal=INT", build_path("dwell"), "export", dir / "pipe",
                       "-o", output});
      // The output is begun before the input is opened, and the input never ends.
      const Fd pipe(open((dir / "pipe").c_str(), O_WRONLY | O_CLOEXEC));
      ASSERT_TRUE(write_all(pipe.get(), folded_stacks(10'000)));
      process.signal(signal);
      EXPECT_EQ(process.wait().status, 128 + signal);
    }
    EXPECT_EQ(read_file(older), "older");
    EXPECT_FALSE(std::filesystem::exists(dir / "new"));
  }
  // With a file system that has no unnamed files, drafts would be left.
  if (Fd(open((dir / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600))) {
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir / "."), {}), 2);
  }
}

}  // namespace
}  // namespace dwell::test
