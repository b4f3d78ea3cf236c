#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <wordexp.h>

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "cli/config.h"
#include "cli/parser.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// --- The parser.

Arguments parse(const Words& words, const std::string& trailing = "") {
  Command command{.name = "try",
                  .options = {{"-o,--output", "FILE"},
                              {"-a,--all"},
                              {"-p,--pid", "PID", "", {}, true},
                              {"--format", "FORMAT", "", {"text", "json"}}},
                  .trailing = trailing};
  if (trailing.empty()) command.options.push_back({"FILE"});
  return parse_arguments(command, words);
}

std::string refusal_of(const Words& words, const std::string& trailing = "") {
  try {
    parse(words, trailing).ids("--pid");
  } catch (const UsageError& error) {
    return std::string(error.what()) + " / " + error.remedy();
  }
  return "accepted";
}

TEST(Parser, TakesOptionsInAnySpellingAndOrder) {
  const Arguments given = parse({"-p1,2", "[a,b]", "-ao", "[x]", "--pid=3\n4", "--format", "json"});
  EXPECT_THAT(given.ids("--pid"), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(given.text("FILE"), "[a,b]");
  EXPECT_EQ(given.text("--output"), "[x]");
  EXPECT_TRUE(given.has("--all"));
  EXPECT_EQ(parse({"--", "-o"}).text("FILE"), "-o");
  EXPECT_EQ(parse({"-- note\nSELECT 1"}).text("FILE"), "-- note\nSELECT 1");
}

TEST(Parser, PassesACommandOnUntouched) {
  const Words command{"sh", "-o", "--help", "--", "[a,b]", "", "++", "--pid=x"};
  for (const Words& lead : {Words{"-a", "--"}, Words{"-o", "out"}}) {
    const Arguments given = parse(lead + command, "COMMAND");
    EXPECT_EQ(given.trailing, command);
    EXPECT_EQ(given.values.size(), 1U);
  }
}

TEST(Parser, NamesEachMistakeAndItsRemedy) {
  EXPECT_EQ(refusal_of({"--ouptut=x"}), "try has no option --ouptut / --output");
  EXPECT_EQ(refusal_of({"-z", "make"}, "COMMAND"), "try has no option -z / dwell try --help");
  EXPECT_EQ(refusal_of({"--format", "jsno"}),
            "--format takes text or json, not 'jsno' / --format json");
  EXPECT_THAT(refusal_of({"-o"}), HasSubstr("--output needs a value"));
  EXPECT_THAT(refusal_of({"-o", "--", "make"}, "COMMAND"), HasSubstr("--output needs a value"));
  EXPECT_THAT(refusal_of({"-o", "--all"}), HasSubstr("--output needs a value"));
  EXPECT_THAT(refusal_of({"-o", "a", "-o", "b"}), HasSubstr("more than once"));
  EXPECT_THAT(refusal_of({"a", "b"}), HasSubstr("unexpected argument 'b'"));
  EXPECT_THAT(refusal_of({"--all=no"}), HasSubstr("--all takes no value"));
  for (const char* ids : {"", "1,", "-3", "redis", "99999999999"}) {
    EXPECT_THAT(refusal_of({"-p", ids}), HasSubstr("takes positive numbers")) << ids;
  }
}

// --- The program.

TEST(Program, ExitsWithTwoOnWrongUsage) {
  const Outcome mistyped = run_dwell({"cofnig"});
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_EQ(mistyped.out, "");
  EXPECT_EQ(mistyped.err, "dwell: there is no command 'cofnig'\n  try: dwell config\n");
  EXPECT_EQ(run_dwell({}).status, 2);
  EXPECT_EQ(run_dwell({"config", "--nonsense"}).status, 2);
}

TEST(Program, PrintsItsVersion) {
  EXPECT_THAT(run_dwell({"--version"}).out,
              ContainsRegex("^dwell [0-9]+\\.[0-9]+\\.[0-9]+ \\(commit [^\n]+\\)\n$"));
}

TEST(Program, FailsIfItsOutputIsLost) {
  const Outcome outcome = run({"sh", "-c", "\"$0\" --help >/dev/full", build_path("dwell")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no space left on device"));
}

// The words that a shell would give dwell, less any pipe or redirection. Nothing is run.
Words words_of(const std::string& example) {
  std::string line = example.substr(example.find("dwell ") + 6);
  for (std::size_t at = 0; (at = line.find("$(")) != std::string::npos;) {
    line.replace(at, line.find(')', at) + 1 - at, "1");
  }
  wordexp_t expansion{};
  while (wordexp(line.c_str(), &expansion, WRDE_NOCMD) != 0) {
    const std::size_t end = line.find_last_of("|><&;");
    if (end == std::string::npos) return {};
    line.resize(end);
  }
  Words words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  return words;
}

TEST(Program, EveryHelpHasExamplesThatParse) {
  const std::string overview = run_dwell({"--help"}).out;
  EXPECT_THAT(overview, HasSubstr("\nExamples:\n"));
  for (const Command& command : all_commands()) {
    SCOPED_TRACE(command.name);
    const Outcome help = run_dwell({command.name, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(overview, HasSubstr("\n  " + command.name + " "));
    EXPECT_THAT(help.out, ContainsRegex("\nExamples:\n  [^\n]*dwell "));
    for (const Example& example : command.examples) {
      const Words words = words_of(example.command);
      ASSERT_FALSE(words.empty()) << example.command;
      if (words[0] != command.name) continue;
      EXPECT_NO_THROW(parse_arguments(command, {words.begin() + 1, words.end()}))
          << example.command;
    }
  }
}

TEST(Json, IsValidWhateverItIsGiven) {
  JsonWriter json;
  json.begin_object().field("a\"", "\x1b\xc2\x9b\xff").field("n", std::nan("")).key("list");
  std::string text = json.begin_array().value(1).take();
  json.value(std::optional<int>()).value(true).embed("[1]").embed("[NaN]").end_array();
  text += json.end_object().take();
  EXPECT_EQ(text, R"({"a\"":"\u001B\u009b\\xff","n":null,"list":[1,null,true,[1],"[NaN]"]})"
                  "\n");
}

// --- The config file.

class Config : public testing::Test {
 protected:
  Outcome config(const Words& flags = {}, const Words& environment = {}) const {
    return run_dwell(Words{"config"} + flags,
                     {.environment = Words{"HOME=" + home.path(), "DWELL_CONFIG="} + environment});
  }
  std::string save(const std::string& text) const {
    return home.write(".config/dwell/config", text);
  }
  std::string refusal(const std::string& text) const {
    save(text);
    const Outcome outcome = config();
    EXPECT_EQ(outcome.status, 1) << outcome;
    return outcome.err;
  }
  static auto shows(const std::string& key, const std::string& value, const std::string& origin) {
    return ContainsRegex(key + " += " + value + " +# [^\n]*" + origin + "\n");
  }

  ScratchDir home;
};

TEST_F(Config, AFlagBeatsTheFileWhichBeatsPerfs) {
  home.write(".perfconfig", "[call-graph]\norder = callee\nthreshold = 1\nprint-limit = 1\n");
  save("[call-graph]\nthreshold = 2\nprint-limit = 2\n");
  EXPECT_THAT(
      config({"--print-limit", "3"}).out,
      AllOf(shows("mode", "auto", "default"), shows("order", "callee", ".perfconfig:2"),
            shows("threshold", "2", "dwell/config:2"), shows("print-limit", "3", "--print-limit")));
  EXPECT_THAT(config({"--format", "json", "--threshold", ".5"}).out,
              HasSubstr(R"("threshold":{"value":0.5,"origin":"--threshold"})"));
}

TEST(Settings, AreTyped) {
  setenv("HOME", "/nonexistent", 1);
  setenv("DWELL_CONFIG", "/dev/null", 1);
  const CallGraphSettings settings = call_graph_settings({{{"--unwind", {"fp"}},
                                                           {"--dump-size", {"16KiB"}},
                                                           {"--print-type", {"fractal"}},
                                                           {"--order", {"callee"}},
                                                           {"--threshold", {"2.5%"}},
                                                           {"--print-limit", {"7"}},
                                                           {"--sort-key", {"address"}}}});
  EXPECT_EQ(settings.mode, UnwindMode::fp);
  EXPECT_EQ(settings.dump_size, 16384U);
  EXPECT_EQ(settings.print_type, CallGraphSettings::PrintType::fractal);
  EXPECT_EQ(settings.order, CallGraphSettings::Order::callee);
  EXPECT_EQ(settings.threshold, 2.5);
  EXPECT_EQ(settings.print_limit, 7U);
  EXPECT_EQ(settings.sort_key, CallGraphSettings::SortKey::address);
  EXPECT_THROW(call_graph_settings({{{"--threshold", {"nan"}}}}), UsageError);
  EXPECT_THROW(call_graph_settings({{{"--dump-size", {"0"}}}}), UsageError);
}

TEST_F(Config, TheEnvironmentChoosesTheFile) {
  save("[call-graph]\nprint-limit = 1");
  home.write("xdg/dwell/config", "[call-graph]\nprint-limit = 2");
  const std::string chosen = home.write("chosen", "[call-graph]\nprint-limit = 3");
  EXPECT_THAT(config({}, {"XDG_CONFIG_HOME=xdg"}).out, shows("print-limit", "1", ""));
  EXPECT_THAT(config({}, {"XDG_CONFIG_HOME=" + home / "xdg"}).out, shows("print-limit", "2", ""));
  EXPECT_THAT(config({}, {"DWELL_CONFIG=" + chosen}).out, shows("print-limit", "3", "chosen:2"));
  EXPECT_THAT(config({}, {"DWELL_CONFIG=" + home / "absent"}).err, HasSubstr("no such file"));
}

TEST_F(Config, AnIncludeCountsWhereItStands) {
  home.write("team/base", "[call-graph]\norder = callee\nthreshold = 1\n[include]\npath = more\n");
  home.write("team/more", "[call-graph]\nmode = dwarf\n");
  save(
      "[call-graph]\norder = caller\n[include]\npath = ~/team/base\npath = ../../team/more\n"
      "[call-graph]\nthreshold = 4\n");
  EXPECT_THAT(config().out,
              AllOf(shows("order", "callee", "base:2"), shows("mode", "dwarf", "more:2"),
                    shows("threshold", "4", "config:7")));
}

TEST_F(Config, RefusesIncludesThatCannotEnd) {
  home.write(".config/dwell/b", "[include]\npath = ./config\n");
  EXPECT_THAT(refusal("[include]\npath = b\n"), HasSubstr("b:2: the includes form a cycle"));
  EXPECT_THAT(refusal("[include]\npath = absent\n"), HasSubstr("config:2: cannot read"));
  for (int i = 0; i < 12; ++i) {
    home.write(std::to_string(i), "[include]\npath = " + std::to_string(i + 1));
  }
  EXPECT_THAT(refusal("[include]\npath = ~/0\n"), HasSubstr("nest more than 10 deep"));
}

TEST_F(Config, AMistakeHasItsLineAndTheNearestWord) {
  const std::string path = save("");
  EXPECT_EQ(refusal("# mine\n[call-graph]\ntreshold = 1\n"),
            "dwell: " + path + ":3: unknown key 'treshold'\n  try: threshold\n");
  EXPECT_THAT(refusal("[callgraph]\n"), HasSubstr("try: [call-graph]"));
  EXPECT_THAT(refusal("[call-graph]\nmode = drawf"), HasSubstr("try: mode = dwarf"));
  EXPECT_THAT(refusal("[call-graph]\nthreshold = 0,5"), HasSubstr("such as 0.5, not '0,5'"));
  EXPECT_THAT(refusal("order = callee"), HasSubstr("belongs in the section [call-graph]"));
  EXPECT_THAT(refusal("[call-graph]\norder callee"), HasSubstr(":2: expected"));
}

TEST_F(Config, ReadsFilesAsPeopleSaveThem) {
  using namespace std::string_literals;
  std::string utf16 = "\xff\xfe";
  for (const char letter : "[call-graph]\r\norder=callee\r\n"s) utf16 += {letter, '\0'};
  for (const std::string& text :
       {"\xef\xbb\xbf[call-graph]\r\norder = callee"s, "[call-graph]\rorder = callee\r"s, utf16,
        "[call-graph]\norder\u00a0=\u00a0callee"s,
        "[Call-Graph] ; tree\n\tOrder\t= \"Callee\"  # inverted\n\n"s}) {
    save(text);
    EXPECT_THAT(config().out, shows("order", "callee", "config:2")) << text;
  }
}

TEST_F(Config, ItsOutputIsAConfigFile) {
  save(config({"--dump-size", "8k"}).out);
  EXPECT_THAT(config().out, shows("dump-size", "8192", "config:3"));
}

TEST_F(Config, PerfsFileNeverFailsAndItsCostsShow) {
  home.write(".perfconfig",
             "[colors]\ntop = red, default\nnonsense\n[call-graph]\nrecord-mode = dwarf,8192\n"
             "print-type = folded\nvalue = period\nrecord-mode = fp\n[report]\norder = callee\n");
  const Outcome outcome = config();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              AllOf(shows("mode", "fp", ".perfconfig:8"), shows("dump-size", "8192", ":5"),
                    shows("print-type", "graph", "default"), shows("order", "caller", "default"),
                    HasSubstr("'print-type = folded' is ignored"),
                    HasSubstr("mode fp cuts the stacks"), HasSubstr("dump-size 8192 cuts")));
  save("[call-graph]\nmode = auto\ndump-size = 64K\n");
  EXPECT_THAT(config().out, Not(HasSubstr("cuts")));
}

}  // namespace
}  // namespace dwell::test
