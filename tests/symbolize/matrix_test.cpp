// Every kind of binary and debug file. Each is built, has every address of its own functions
// compared with llvm-symbolizer's reading of a plain copy, and is then recorded.
#include <gmock/gmock.h>

#include <cctype>

#include "record/fixture/live.h"
#include "symbolize/workshop.h"

namespace dwell::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// What the files in programs/ call the functions around their sleep.
struct Program {
  std::string main;
  Words inlined;  // A function, and the two calls inlined into it.
  std::string sleep;
  std::string symbols = "nap|^main$";
};

const Program kC{"main", {"nap_outer", "nap_middle", "nap_inner"}, "nap_sleep"};
const Program kCpp{
    "main",
    {"nap::outer<int>", "nap::Bed<int>::middle", "nap::(anonymous namespace)::Local::inner"},
    "nap::sleep"};
const Program kGo{
    "main.main", {"main.napOuter", "main.napMiddle", "main.napInner"}, "main.napSleep", "^main[.]"};
const Program kRust{"nap::main",
                    {"nap::outer", "nap::Bed::middle", "nap::inner"},
                    "nap::sleep",
                    "3nap(4main|5outer|5sleep)"};
const Program kRustV0{
    kRust.main, {"nap::outer", "<nap::Bed>::middle", "nap::inner"}, kRust.sleep, kRust.symbols};

enum class Detail : std::uint8_t { names, innermost_line, everything };

struct Kind {
  std::string name;
  const Program& program;
  std::string script;  // Leaves `app`, and `reference` with the same code and plain DWARF.
  Detail detail = Detail::everything;
};

const std::string kDwz = "keep; cp app twin; dwz -m debug/common -M /elsewhere/common app twin ";
const std::string kSplit = "keep; $build -gsplit-dwarf; ";
const std::string kPack = " -e app -o app.dwp; rm *.dwo";

const std::vector<Kind> kKinds{
    {"GccDwarf5", kC, "c gcc -gdwarf-5; keep"},
    {"GccDwarf4NotPie", kC, "c gcc -gdwarf-4 -no-pie; keep"},
    {"GccCpp", kCpp, "cpp gcc; keep"},
    {"GccLinkTimeOptimised", kCpp, "cpp gcc -flto; keep"},
    {"GccGold", kC, "c gcc -fuse-ld=gold -ffunction-sections -Wl,--gc-sections; keep"},
    {"ClangDwarf5Lld", kCpp, "cpp clang -gdwarf-5 -fuse-ld=lld; keep"},
    {"ClangDwarf4LldNotPie", kC, "c clang -gdwarf-4 -fuse-ld=lld -no-pie; keep"},
    {"GccDwarf64", kC, "c gcc -gdwarf64; keep"},
    {"ClangPseudoProbes", kC, "c clang -fpseudo-probe-for-profiling; keep"},
    {"ClangWithGcc", kC, "clang -O2 -g -c nap.c; gcc -O2 -g main.c nap.o -o app; keep"},
    {"Static", kC, "c gcc -static; keep"},
    {"StaticPie", kC, "c gcc -static-pie; keep"},
    {"Musl", kC, "c musl-gcc; keep"},
    {"MuslStatic", kC, "c musl-gcc -static; keep"},
    {"Go", kGo, "go build -o app nap.go; keep"},
    {"GoStripped", kGo, "go build -o app nap.go; keep; strip app", Detail::innermost_line},
    {"Rust", kRust, "rustc -O -g nap.rs -o app; keep"},
    {"RustV0", kRustV0, "rustc -O -g -C symbol-mangling-version=v0 nap.rs -o app; keep"},

    {"SymbolsOnly", kCpp, "cpp gcc; keep; strip --strip-debug app", Detail::names},
    {"MiniDebugInfo", kC,
     "c gcc; keep; detach mini; strip --strip-debug mini; xz mini;"
     "objcopy --add-section .gnu_debugdata=mini.xz app",
     Detail::names},
    {"Zlib", kC, "c gcc; keep; objcopy --compress-debug-sections=zlib app"},
    {"ZlibGnu", kC, "c gcc; keep; objcopy --compress-debug-sections=zlib-gnu app"},
    {"Zstd", kC, "c gcc; keep; objcopy --compress-debug-sections=zstd app"},
    {"BuildIdTree", kC, "c gcc; keep; detach debug/$(by_id app)"},
    {"AnyNameInDebugDir", kC, "c clang -fuse-ld=lld; keep; detach debug/some/where"},
    {"UnstrippedInDebugDir", kC, "c gcc; keep; cp app debug/; strip app"},
    {"DebugLink", kC,
     "c gcc -Wl,--build-id=none; keep; detach .debug/a.dbg;"
     "objcopy --add-gnu-debuglink=.debug/a.dbg app"},
    {"Dwz", kCpp, "cpp gcc;" + kDwz + "; detach debug/app.debug"},
    {"DwzDwarf5Zstd", kCpp,
     "cpp gcc;" + kDwz + "--dwarf-5; objcopy --compress-debug-sections=zstd app"},

    {"SplitGcc4", kC, "build='c gcc -gdwarf-4'; $build;" + kSplit},
    {"SplitGcc5", kC, "build='c gcc -gdwarf-5'; $build;" + kSplit},
    {"SplitGccTypeUnits", kCpp, "build='cpp gcc -fdebug-types-section'; $build;" + kSplit},
    {"SplitClang5Moved", kC, "build='c clang -gdwarf-5'; $build;" + kSplit + "mv *.dwo debug/"},
    {"PackageGcc4", kC, "build='c gcc -gdwarf-4'; $build;" + kSplit + "dwp" + kPack},
    {"PackageClang5", kC, "build='c clang -gdwarf-5'; $build;" + kSplit + "llvm-dwp" + kPack},
};

// LLVM gives "middle<int>" or "{closure#0}" where dwell gives a qualified name.
std::string first_identifier(const std::string& name) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  const auto start = std::find_if(name.begin(), name.end(), is_part);
  return {start, std::find_if_not(start, name.end(), is_part)};
}

void assert_same(const Answer& ours, const Answer& theirs, Detail detail) {
  if (detail == Detail::everything) {
    ASSERT_EQ(ours.lines, theirs.lines);
  } else {
    ASSERT_EQ(ours.lines, Words{detail == Detail::names ? "??:0" : theirs.lines.back()});
  }
  for (std::size_t i = 0; i < ours.functions.size(); ++i) {
    ASSERT_THAT(ours.functions[i], HasSubstr(first_identifier(theirs.functions[i])));
  }
}

std::string joined(const Words& frames) {
  std::string text = ";";
  for (const std::string& frame : frames) text += frame + ";";
  return text;
}

void expect_whole_stacks(const Profile& profile, const Kind& kind, const Words& inlined) {
  const Program& program = kind.program;
  const std::string sleeps =
      " FROM waits JOIN stacks USING (stack_id) WHERE state = 'sleeping' AND " +
      under({program.sleep});
  const Words stacks = profile.column("SELECT ';' || array_to_string(frames, ';') || ';'" + sleeps);
  EXPECT_THAT(stacks,
              Contains(HasSubstr(joined(Words{program.main} + inlined + Words{program.sleep}))))
      << profile.heaviest();
  EXPECT_EQ(profile.column("SELECT DISTINCT complete" + sleeps), Words{"true"})
      << profile.heaviest();
  if (&program == &kC) {
    EXPECT_THAT(stacks, Contains(testing::ContainsRegex(";main;nap_raise;.*;nap_handler;")));
  }
  EXPECT_THAT(profile.outcome().err, Not(HasSubstr("is damaged")));
}

class Matrix : public testing::TestWithParam<Kind> {};

TEST_P(Matrix, AgreesWithLlvmAndRecordsWholeStacks) {
  const Kind& kind = GetParam();
  const Workshop workshop(kind.script);
  const std::string addresses = workshop.addresses(kind.program.symbols);
  const Outcome outcome = workshop.probe(addresses);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");

  const std::vector<Answer> ours = parse_answers(outcome.out);
  const std::vector<Answer> theirs = workshop.ask_llvm(addresses);
  ASSERT_EQ(ours.size(), theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    ASSERT_NO_FATAL_FAILURE(assert_same(ours[i], theirs[i], kind.detail))
        << "at address number " << i << ", in " << joined(ours[i].functions);
  }
  Words inlined = kind.program.inlined;
  if (kind.detail != Detail::everything) inlined.resize(1);
  EXPECT_TRUE(has_frames(ours, inlined)) << outcome.out;

  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  expect_whole_stacks(
      live.record({workshop.dir() / "app"}, {"--debug-dir", workshop.dir() / "debug"}), kind,
      inlined);
}

INSTANTIATE_TEST_SUITE_P(Binaries, Matrix, testing::ValuesIn(kKinds),
                         [](const auto& kind) { return kind.param.name; });

}  // namespace
}  // namespace dwell::test
