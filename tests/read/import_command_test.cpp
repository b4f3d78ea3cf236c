#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "read/encodings.h"
#include "read/format.h"
#include "read/imported.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ImportCommand : public testing::Test {
 protected:
  // TMPDIR is the same folder, so that files() shows all that a run leaves.
  RunOptions options(const std::string& input = "") const {
    return {
        .directory = folder_.path(), .environment = {"TMPDIR=" + folder_.path()}, .input = input};
  }
  Outcome dwell(const Words& arguments, const std::string& input = "") const {
    return run_dwell(arguments, options(input));
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  bool holds_nameless_file(const Process& process) const {
    namespace fs = std::filesystem;
    const std::string folder = fs::canonical(folder_.path());
    for (const auto& entry :
         fs::directory_iterator("/proc/" + std::to_string(process.pid()) + "/fd")) {
      std::error_code closed;
      const std::string target = fs::read_symlink(entry, closed);
      if (target.starts_with(folder) && target.ends_with(" (deleted)")) return true;
    }
    return false;
  }

  ScratchDir folder_;
};

const char* const kStacks = "main;parse 3\nmain;render 4\n";

TEST_F(ImportCommand, WritesARecordingAndSaysWhatItCouldNotRead) {
  folder_.write("stacks", std::string(kStacks) + "oops\n");
  const Outcome outcome = dwell({"import", "stacks", "-o", "out.dwell"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("stacks: unreadable lines, first at line 3: 1"));
  EXPECT_THAT(outcome.err, HasSubstr("from folded stacks: 1 thread, 2 samples"));
  EXPECT_THAT(files(), ElementsAre("out.dwell", "stacks"));
  EXPECT_EQ(dwell({"export", "out.dwell", "--format", "folded"}).out, kStacks);
  EXPECT_EQ(Recording(folder_ / "out.dwell").meta("source_format"), "folded stacks");
}

TEST(ImportedSample, WithoutACallChainIsNeitherCompleteNorALoss) {
  const Imported flat = Imported::of_bytes(
      "shop 7 [000] 1.000000: 1000 cycles:  4011d6 load+0x6 (/usr/bin/shop)\n"
      "shop 7 [000] 1.001000: 1000 cycles:  4011d6 load+0x6 (/usr/bin/shop)\n");
  EXPECT_EQ(flat.answer("SELECT frames[1], len(frames), complete::INTEGER FROM stacks"),
            "load 1 0");
  EXPECT_EQ(flat.losses(), "");
}

TEST_F(ImportCommand, AnUnknownFormatListsTheKnownAndHarmsNothing) {
  folder_.write("out.dwell", "older");
  const Outcome outcome = dwell({"import", "-", "-o", "out.dwell"}, "Dear reader,\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot read standard input: its format is unknown"));
  for (const Format& format : formats()) {
    EXPECT_THAT(outcome.err, HasSubstr(std::string(format.name)));
  }
  EXPECT_THAT(dwell({"import", "-", "-o", "out.dwell"}, "@[\n    cut+1\n").err,
              HasSubstr("none of its samples or events can be read"));
  EXPECT_THAT(files(), ElementsAre("out.dwell"));
  EXPECT_EQ(read_file(folder_ / "out.dwell"), "older");
}

TEST_F(ImportCommand, AnEmptyResultIsNeverSilent) {
  EXPECT_THAT(dwell({"import", "-"}).err, HasSubstr("it is empty"));
  EXPECT_THAT(dwell({"import", "."}).err, HasSubstr("it is a folder, and holds no trace"));
  EXPECT_THAT(dwell({"import", "-"}, "Sampling at 49 Hertz of all threads.\n").err,
              HasSubstr("holds no samples or events"));
}

TEST_F(ImportCommand, RefusesWhatWouldBeAMistake) {
  folder_.write("stacks", kStacks);
  for (const Words& words : {Words{"import"}, Words{"import", "stacks", "-o", "./stacks"},
                             Words{"sql", "-"}, Words{"diff", "-", "-"}}) {
    EXPECT_EQ(dwell(words, kStacks).status, 2) << words[0];
  }
  EXPECT_THAT(dwell({"import", "stacks", "--sysroot", "none"}).err,
              HasSubstr("cannot search none"));
  EXPECT_THAT(files(), ElementsAre("stacks"));
}

TEST_F(ImportCommand, AKilledRunLeavesNoFile) {
  folder_.write("out.dwell", "older");
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  // More than is read before the recording is created, and the pipe stays open.
  std::string text;
  while (text.size() < (6 << 20)) text += "main;" + std::string(1000, 'f') + " 1\n";
  for (const Words& words : {Words{"import", "pipe", "-o", "out.dwell"}, Words{"flame", "pipe"}}) {
    Process process(Words{build_path("dwell")} + words, options());
    const Fd pipe(open((folder_ / "pipe").c_str(), O_WRONLY | O_CLOEXEC));
    ASSERT_TRUE(write_all(pipe.get(), text));
    // Without O_TMPFILE, an import's draft has to keep its name.
    const bool hidden(Fd(open(folder_.path().c_str(), O_TMPFILE | O_RDWR, 0600)));
    // The reader runs ahead, so the draft may not be made yet, or still be on its way into hiding.
    ASSERT_TRUE(eventually([&] {
      return hidden ? holds_nameless_file(process) && files().size() == 2 : files().size() == 3;
    }));
    process.signal(SIGKILL);
    EXPECT_EQ(process.wait().status, 128 + SIGKILL);
    EXPECT_EQ(files().size(), hidden ? 2 : 3) << words[0];
    EXPECT_EQ(read_file(folder_ / "out.dwell"), "older");
  }
}

TEST_F(ImportCommand, OtherCommandsReadAnyFormatAndLeaveNothing) {
  folder_.write("stacks", kStacks);
  for (const Words& words :
       {Words{"report", "-"}, Words{"flame", "-", "-o", "-"}, Words{"diff", "stacks", "-"},
        Words{"sql", "-", "SELECT frames FROM stacks"}}) {
    const Outcome outcome = dwell(words, compressed("xz", "main;parse 1\nmain;render 40\n"));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("render")) << words[0];
  }
  EXPECT_THAT(files(), ElementsAre("stacks"));
}

TEST_F(ImportCommand, ARecordingMayBeCompressedOrComeThroughAPipe) {
  ASSERT_EQ(dwell({"import", "-"}, kStacks).status, 0);
  const std::string bytes = read_file(folder_ / "recording.dwell").value_or("");
  folder_.write("r.gz", compressed("gzip", bytes));
  EXPECT_EQ(dwell({"export", "r.gz", "--format", "folded"}).out, kStacks);
  EXPECT_EQ(dwell({"export", "-", "--format", "folded"}, bytes).out, kStacks);
  EXPECT_THAT(dwell({"report", "-"}, bytes.substr(0, bytes.size() / 2)).err,
              HasSubstr("standard input is cut short"));
  EXPECT_THAT(dwell({"import", "r.gz", "-o", "new"}).err,
              HasSubstr("is a dwell recording already"));
}

TEST_F(ImportCommand, AnAnalysisSaysWhichEventsTheFileLacks) {
  folder_.write("stacks", kStacks);
  const Outcome idle = dwell({"idle", "stacks"});
  EXPECT_EQ(idle.status, 1);
  EXPECT_THAT(idle.err,
              HasSubstr("idle needs context switches, and stacks (folded stacks) has none"));
  EXPECT_THAT(dwell({"io", "stacks"}).err, HasSubstr("perf record -a -e 'block:block_rq_*'"));
  EXPECT_THAT(dwell({"why", "stacks"}).err, HasSubstr("why needs context switches and wake-ups"));
}

TEST(ImportedHits, TheirStacksAreShownAndStayOutOfSamples) {
  const ScratchDir dir;
  const std::string hit =
      "shop 7 [000] 1.0: exceptions:page_fault_user: address=0x10\n"
      "\t1000 load (/shop)\n\t2000 main (/shop)\n\n";
  const std::string path = dir.write("perf.txt", hit + hit);
  EXPECT_EQ(run_dwell({"export", path, "--format", "folded"}).out, "shop;main;load 2\n");
  EXPECT_THAT(run_dwell({"report", path}).out, testing::HasSubstr("exceptions:page_fault_user"));
  const std::string counts =
      "SELECT (SELECT count(*) FROM samples) s, (SELECT count(*) FROM events) e";
  EXPECT_EQ(run_dwell({"sql", path, counts, "--format", "csv"}).out, "s,e\n0,2\n");
}

}  // namespace
}  // namespace dwell::test
