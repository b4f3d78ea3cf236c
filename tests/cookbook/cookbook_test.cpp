// Runs the commands of docs/cookbook.md and docs/tutorial.md, as the pages have them.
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
std::vector<Recipe> recipes(const std::string& name) {
  const std::string page = read_file(source_path("docs/" + name + ".md")).value_or("");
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
  void follow(std::size_t number, const Words& phrases) {
    const std::vector<Recipe> all = recipes("cookbook");
    ASSERT_EQ(all.size(), 4U) << "each recipe needs a test";
    follow(all[number].steps, phrases);
  }

  // Each command must print its phrase, and the page must show it.
  void follow(const std::vector<Step>& steps, const Words& phrases) {
    ASSERT_EQ(steps.size(), phrases.size());
    const Words environment{
        "PATH=" + build_path(".") + ":" + build_path("tests/workloads") + ":/usr/bin:/bin",
        "HOME=" + live.dir().path()};
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::string& command = steps[i].command;
      SCOPED_TRACE(command);
      EXPECT_THAT(steps[i].output, ContainsRegex(phrases[i]));
      if (command.ends_with(" &")) {
        background_ = live.start({"bash", "-c", command + " wait"}, environment);
        await_output(*background_, phrases[i]);
        continue;
      }
      const Outcome outcome = live.run({"bash", "-c", command}, environment);
      ASSERT_EQ(outcome.status, 0) << outcome;
      EXPECT_THAT(outcome.out + outcome.err, ContainsRegex(phrases[i]));
    }
  }

  std::string content(const std::string& name) const {
    return read_file(live.dir() / name).value_or("");
  }

 private:
  std::unique_ptr<Process> background_;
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

TEST_F(Cookbook, TheTutorial) {
  for (const std::string file : {"checkout.cpp", "pricing_server.cpp"}) {
    live.dir().write(file, read_file(source_path("examples/" + file)).value_or(""));
  }
  std::vector<Step> steps;
  for (const Recipe& part : recipes("tutorial")) {
    steps.insert(steps.end(), part.steps.begin(), part.steps.end());
  }
  follow(steps,
         {"^", "^", "listening", "800 orders", "recording.dwell", "look_up_price",
          "price_cache_mutex", "price_cache_mutex.*fetch_price", "800 orders", "look_up_price"});
}

}  // namespace
}  // namespace dwell::test
