#include <gmock/gmock.h>
#include <unistd.h>

#include "base/fd.h"
#include "doctor/packages.h"
#include "doctor/print.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using doctor::ModuleHealth;
using doctor::ProgramHealth;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const ModuleHealth* module_named(const ProgramHealth& health, std::string_view part) {
  for (const ModuleHealth& module : health.modules) {
    if (module.path.find(part) != std::string::npos) return &module;
  }
  return nullptr;
}

class Doctor : public testing::Test {
 protected:
  std::string build(const std::string& name, const Words& command,
                    const std::string& source = source_path("tests/unwind/programs/shapes.c")) {
    const Outcome outcome = run(Words{command[0], source, "-o", scratch_ / name} +
                                Words(command.begin() + 1, command.end()));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return scratch_ / name;
  }

  static ProgramHealth examine(const std::string& path, const Words& debug_folders = {}) {
    return doctor::examine_binary(path, {.directories = debug_folders, .debuginfod = false});
  }

  ScratchDir scratch_;
};

TEST_F(Doctor, TellsHowABinaryCanBeUnwound) {
  struct Case {
    Words flags;
    Share rules, frame_pointers;
    std::vector<std::string_view> tables;
  };
  const std::string no_tables = "-fno-asynchronous-unwind-tables";
  const std::string pointers = "-fno-omit-frame-pointer";
  for (const Case& expected :
       std::vector<Case>{{{}, Share::most, Share::none, {".eh_frame"}},
                         {{pointers}, Share::most, Share::most, {".eh_frame"}},
                         {{no_tables, "-g"}, Share::most, Share::none, {".debug_frame"}},
                         {{no_tables}, Share::none, Share::none, {}},
                         {{no_tables, pointers}, Share::none, Share::most, {}}}) {
    SCOPED_TRACE(testing::PrintToString(expected.flags));
    const std::string source = source_path("tests/doctor/plain.c");
    const Survey found =
        examine(build("plain", Words{"gcc", "-O2"} + expected.flags, source)).modules[0].unwinding;
    EXPECT_EQ(found.rules, expected.rules);
    EXPECT_EQ(found.frame_pointers, expected.frame_pointers);
    EXPECT_EQ(found.tables, expected.tables);
  }
}

TEST_F(Doctor, FindsTheDebugFileOfAStrippedBinary) {
  const std::string program = build("program", {"gcc", "-O2", "-g", "-Wl,--build-id"});
  const ScratchDir debug;
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", program, debug / "program.debug"}).status, 0);
  ASSERT_EQ(run({"strip", program}).status, 0);

  const ProgramHealth bare = examine(program);
  EXPECT_EQ(bare.modules[0].names.symbols, SymbolCoverage::dynamic);
  EXPECT_THAT(as_text(bare), HasSubstr("no names in program"));
  EXPECT_THAT(as_text(bare), HasSubstr("--debug-dir"));
  const Outcome helped = run_dwell({"doctor", program, "--debug-dir", debug.path()});
  EXPECT_THAT(helped.out, ContainsRegex("all +separate +[^ ]*/program\n")) << helped;
}

TEST_F(Doctor, FindsLibrariesAsTheLoaderWouldAndNamesMissingOnes) {
  const std::string empty = scratch_.write("lib/empty.c", "int unused;");
  build("lib/libinner.so", {"gcc", "-shared"}, empty);
  const Words link{"-Wl,--no-as-needed", "-L" + scratch_ / "lib"};
  build("lib/libouter.so", Words{"gcc", "-shared", "-Wl,-rpath,$ORIGIN"} + link + Words{"-linner"},
        empty);
  const std::string program =
      build("program", Words{"gcc", "-Wl,-rpath,${ORIGIN}/lib"} + link + Words{"-louter"});

  const ProgramHealth health = examine(program);
  ASSERT_EQ(health.modules.size(), 5U) << as_text(health);
  for (const char* name : {"/lib/libouter.so", "/lib/libinner.so", "/libc.so.6", "/ld-linux"}) {
    ASSERT_NE(module_named(health, name), nullptr) << name;
    EXPECT_EQ(module_named(health, name)->unwinding.rules, Share::most) << name;
  }
  unlink((scratch_ / "lib/libinner.so").c_str());
  EXPECT_THAT(as_text(examine(program)),
              HasSubstr("libinner.so was not examined: it was not found"));
}

TEST_F(Doctor, KnowsThatMuslIsItsOwnLoader) {
  if (!on_path("musl-gcc")) GTEST_SKIP() << "musl-gcc is not installed";
  const ProgramHealth health = examine(build("program", {"musl-gcc", "-O2"}));
  ASSERT_EQ(health.modules.size(), 2U) << as_text(health);
  EXPECT_THAT(health.modules[1].path, HasSubstr("musl"));
}

TEST_F(Doctor, ReadsOwnersFromDpkgsListsWithOrWithoutUsr) {
  scratch_.write("var/lib/dpkg/info/libc6:amd64.list", "/lib\n/lib/libc.so.6\n");
  scratch_.write("var/lib/dpkg/info/python3.11.list", "/usr/bin/python3.11");
  scratch_.write("var/lib/dpkg/info/a;b.list", "/opt/own\n");
  const std::map<std::string, std::string> expected{{"/usr/lib/libc.so.6", "libc6"},
                                                    {"/usr/bin/python3.11", "python3.11"}};
  EXPECT_EQ(doctor::owning_packages(scratch_.path(),
                                    {"/usr/lib/libc.so.6", "/usr/bin/python3.11", "/opt/own"}),
            expected);
}

TEST_F(Doctor, NamesThePackageToInstall) {
  if (!on_path("dpkg")) GTEST_SKIP() << "this is not a Debian system";
  const ProgramHealth health = examine("sleep");
  EXPECT_EQ(health.modules[0].package, "coreutils");
  if (health.modules[0].names.debug_info) GTEST_SKIP() << "coreutils-dbgsym is installed";
  EXPECT_THAT(as_text(health), HasSubstr("sudo apt install coreutils-dbgsym"));
}

TEST_F(Doctor, ExaminesAProcessWhoseBinaryIsGone) {
  const std::string source = scratch_.write("waits.c", R"(
    #include <sys/mman.h>
    #include <unistd.h>
    int main(void) {
      mmap(0, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      return write(1, "ready", 5) + pause();
    })");
  const std::string program = build("waits", {"gcc", "-g"}, source);
  const Process process({program});
  ASSERT_TRUE(eventually([&] { return process.out() == "ready"; }));
  unlink(program.c_str());

  const Outcome outcome = run_dwell({"doctor", "-p", std::to_string(process.pid())});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex("yes +yes +all +yes +[^ ]*/waits\n"));
  EXPECT_THAT(outcome.out, HasSubstr("[vdso]"));
  EXPECT_THAT(outcome.out, HasSubstr("no /tmp/perf-" + std::to_string(process.pid()) + ".map"));
}

TEST_F(Doctor, GivesEachBackendAVerdictAndEachObstacleARemedy) {
  const doctor::MachineHealth health = doctor::examine_machine();
  ASSERT_EQ(health.backends.size(), 3U);
  for (const doctor::BackendHealth& backend : health.backends) {
    EXPECT_TRUE(!backend.obstacle || !backend.obstacle->remedy.empty()) << backend.name;
  }
}

TEST_F(Doctor, TellsAnOrdinaryUserWhatBlocksBpf) {
  if (geteuid() != 0 || !on_path("setpriv")) GTEST_SKIP() << "changing user needs root and setpriv";
  // The build folder may be closed to other users. The program finds its libraries beside itself.
  ASSERT_EQ(run({"cp", "-rL", build_path("dwell"), build_path("lib"), scratch_.path()}).status, 0);
  const Outcome outcome = run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                               scratch_ / "dwell", "doctor"});
  EXPECT_THAT(outcome.out, ContainsRegex("bpf +blocked: [^\n]+\n +try: [^\n]*sudo")) << outcome;
  EXPECT_THAT(outcome.out, Not(HasSubstr("use the bpf backend")));
}

TEST_F(Doctor, PrintsJsonThatParses) {
  const auto query = [](const Words& arguments, const std::string& expression) {
    const std::string json = run_dwell(Words{"doctor", "--format", "json"} + arguments).out;
    return run({"python3", "-c",
                "import json, sys; d = json.load(sys.stdin); print(" + expression + ")"},
               {.input = json})
        .out;
  };
  EXPECT_EQ(query({}, "*(b['name'] for b in d['backends'])"), "bpf perf proc\n");
  EXPECT_EQ(query({build("odd \"name\"\n", {"gcc"})}, "d['modules'][0]['symbols']"), "all\n");
}

TEST_F(Doctor, BadInputGetsOneClearMessage) {
  const std::string cut = read_file(build("whole", {"gcc"})).value_or("").substr(0, 40);
  struct Case {
    Words arguments;
    int status;
    std::string message;
  };
  for (const Case& bad :
       std::vector<Case>{{{scratch_ / "absent"}, 1, "no such file"},
                         {{scratch_.path()}, 1, "cannot read"},
                         {{"4312"}, 1, "dwell doctor -p 4312"},
                         {{scratch_.write("script", "#!/usr/bin/env -S python3 -u\n")},
                          1,
                          "dwell doctor python3"},
                         {{scratch_.write("text", "words")}, 1, "ELF"},
                         {{scratch_.write("cut", cut)}, 1, "ELF"},
                         {{"-p", "2147483647"}, 1, "no process"},
                         {{"-p", "x"}, 2, "--pid"},
                         {{"-p", "2147483647", "sleep"}, 2, "not both"}}) {
    const Outcome outcome = run_dwell(Words{"doctor"} + bad.arguments);
    EXPECT_EQ(outcome.status, bad.status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(bad.message));
    EXPECT_EQ(outcome.out, "");
  }
}

}  // namespace
}  // namespace dwell::test
