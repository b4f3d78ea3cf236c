// Runs the commands of docs/cookbook.md, as the page has them.
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "base/fd.h"
#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

using testing::ContainsRegex;

struct Step {
  std::string command;
  std::string output;
};

struct Recipe {
  std::string heading;
  std::vector<Step> steps;
};

// A command follows "$ ", and goes on while a quote is open.
std::vector<Recipe> recipes() {
  const std::string page = read_file(source_path("docs/cookbook.md")).value_or("");
  std::vector<Recipe> found;
  bool in_console = false;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("```")) {
      in_console = line == "```console";
    } else if (line.starts_with("## ")) {
      found.push_back({std::string(line.substr(3))});
    } else if (in_console && line.starts_with("$ ")) {
      found.back().steps.push_back({std::string(line.substr(2))});
    } else if (in_console) {
      Step& step = found.back().steps.back();
      const bool goes_on = std::count(step.command.begin(), step.command.end(), '"') % 2 == 1;
      (goes_on ? step.command : step.output).append("\n").append(line);
    }
  }
  return found;
}

class Cookbook : public BpfSuite {
 protected:
  // Each command must print its phrase, and the page must show it.
  void follow(std::size_t number, const Words& phrases) const {
    const std::vector<Recipe> all = recipes();
    ASSERT_EQ(all.size(), 4U) << "each recipe needs a test";
    const std::vector<Step>& steps = all[number].steps;
    ASSERT_EQ(steps.size(), phrases.size()) << all[number].heading;
    const std::string path =
        build_path(".") + ":" + build_path("tests/workloads") + ":/usr/bin:/bin";
    for (std::size_t i = 0; i < steps.size(); ++i) {
      SCOPED_TRACE(steps[i].command);
      const Outcome outcome =
          live.run({"sh", "-c", steps[i].command}, {"PATH=" + path, "HOME=" + live.dir().path()});
      ASSERT_EQ(outcome.status, 0) << outcome;
      EXPECT_THAT(outcome.out + outcome.err, ContainsRegex(phrases[i]));
      EXPECT_THAT(steps[i].output, ContainsRegex(phrases[i]));
    }
  }

  std::string content(const std::string& name) const {
    return read_file(live.dir() / name).value_or("");
  }
};

// Whether there are stretches depends on what else the machine does.
TEST_F(Cookbook, IdleCpus) {
  follow(0, {"wrote phases.dwell", "[Aa]t most [0-9]+ of [0-9]+ CPUs? busy"});
  EXPECT_THAT(content("cpus.svg"), HasSubstr("</svg>"));
}

TEST_F(Cookbook, TheWakeTree) {
  follow(1, {"wrote tree.dwell", "node-[0-9]+ [^\n]*gates",
             "all_ran_after_ns\n +1 +[0-9]+ +[0-9]+\n +2 "});
}

TEST_F(Cookbook, DeviceCurves) {
  struct stat status {};
  ASSERT_EQ(stat("/var/tmp", &status), 0);
  if (major(status.st_dev) == 0) GTEST_SKIP() << "/var/tmp is not directly on a disk";
  follow(2, {"wrote io.dwell", "sleeping in clock_nanosleep [^\n]*planted_pause",
             "wrote written.tsv", "ts\tbytes\n[0-9]+\t[0-9]+\n"});
  EXPECT_THAT(content("io.svg"), HasSubstr("</svg>"));
}

TEST_F(Cookbook, ASlowRequest) { follow(3, {"wrote requests.dwell", "waits on index_mutex"}); }

}  // namespace
}  // namespace dwell::test
