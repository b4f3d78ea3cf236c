// Which name an address gets: from symbols, from the kernel's list and from a JIT's map.
#include "symbolize/names.h"

#include <gmock/gmock.h>

#include <fstream>

#include "base/text.h"
#include "symbolize/symbolizer.h"
#include "symbolize/workshop.h"

namespace dwell::test {
namespace {

TEST(BareName, IsWhatTheProgrammerWrote) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"},
      {"parse.part.0.isra.0.cold", "parse"},
      {"parse.llvm.8812", "parse"},
      {"__GI___libc_free", "__libc_free"},
      {"runtime.clone.abi0", "runtime.clone"},
      {"main._omp_fn.0", "main._omp_fn.0"},
      {"net/http.(*Server).Serve.func1", "net/http.(*Server).Serve.func1"},
      {"_ZNK2db5Table4findERKi.constprop.0", "db::Table::find"},
      {"_ZN2db3maxIiEET_S1_S1_", "db::max<int>"},
      {"_ZN2db4nameB5cxx11Ev", "db::name"},
      {"_ZN2db3KeyclEi", "db::Key::operator()"},
      {"_ZThn8_N2db5Table5flushEPFviE", "non-virtual thunk to db::Table::flush"},
      {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.7",
       "core::ptr::drop_in_place<u8>"},
      {"_RNvNtCs1234_7mycrate2io4read", "mycrate::io::read"},
      {"_Znonsense", "_Znonsense"},
      {"_ZN2db1500" + std::string(1500, 'x') + "Ev", "db::" + std::string(1500, 'x')},
  };
  for (const auto& names : cases) EXPECT_EQ(bare_name(names.first), names.second);
}

// Each line of code takes one byte.
constexpr std::string_view kSymbols = R"(
  .macro function name, size, binding=local
  .\binding \name; .type \name, @function; .size \name, \size; \name:
  .endm
  function __GI___libc_read, 1
  function rd, 1
  function __libc_read, 1, globl
  function read, 1, weak
  function read_compat, 1, globl
  nop
  nop
  function outer, 3, globl
  nop
  function nested, 1
  nop
  nop
  .globl label; label:
  nop
  nop
  function after, 1
  nop
  nop
  .data
  .type lock.0, @object; .size lock.0, 48; lock.0: .zero 56
)";

TEST(Symbols, NameOnlyWhatTheyCover) {
  const Workshop workshop("cat >s.s <<'END'" + std::string(kSymbols) +
                          "END\ngcc -shared -nostdlib s.s -o full; strip full -o exports");
  const auto names_in = [&](const std::string& file) {
    const auto start = workshop.open(file)->address_of_section(".text").value();
    ModuleSymbolizer symbolizer({}, workshop.open(file), {.debuginfod = false});
    Words names;
    for (std::uint64_t i = 0; i < 9; ++i) {
      const auto frames = symbolizer.frames_at(FileAddress{raw(start) + i});
      names.push_back(frames.empty() ? "" : frames[0].function);
    }
    return names;
  };
  EXPECT_EQ(names_in("full"),
            (Words{"read", "", "outer", "nested", "outer", "label", "label", "after", ""}));
  EXPECT_EQ(names_in("exports"), (Words{"read", "", "outer", "outer", "outer", "", "", "", ""}));

  const std::uint64_t data = raw(workshop.open("full")->address_of_section(".data").value());
  ModuleSymbolizer symbolizer({}, workshop.open("full"), {.debuginfod = false});
  EXPECT_EQ(symbolizer.variable_at(FileAddress{data}), "lock");
  EXPECT_EQ(symbolizer.variable_at(FileAddress{data + 40}), "lock+0x28");
  EXPECT_EQ(symbolizer.variable_at(FileAddress{data + 48}), std::nullopt);
}

TEST(Symbols, PltStubsAreNamedAsObjdumpNamesThem) {
  for (const std::string flags : {"", "-fuse-ld=gold", "-fuse-ld=lld", "-Wl,-z,ibtplt"}) {
    const Workshop workshop("c gcc " + flags + "; strip app");
    const std::string stubs = workshop.shell(
        R"(objdump -d app | sed -n 's/^\([0-9a-f]*\) <\(\w*@plt\)>:/0x\1 \2/p' >stubs)"
        "\nwhile read at name; do echo $((at)) $((at + 5)); done <stubs");
    std::string names;
    for (const Answer& answer : parse_answers(workshop.probe(stubs).out)) {
      names += answer.functions[0] + "\n";
    }
    EXPECT_EQ(names, workshop.shell("awk '{ print $2; print $2 }' stubs")) << flags;
    EXPECT_THAT(names, testing::HasSubstr("nanosleep@plt"));
  }
}

TEST(Symbols, TheCLibraryKeepsItsPublicNames) {
  const Workshop workshop("ln -s $(gcc -print-file-name=libc.so.6) app");
  for (const std::string name : {"read", "malloc", "free", "pthread_cond_wait", "nanosleep"}) {
    const std::string address =
        workshop.shell("nm -D -t d app | awk '$3 ~ /^" + name + "@@/ { print $1 }'");
    EXPECT_EQ(parse_answers(workshop.probe(address).out).at(0).functions[0], name);
  }
}

TEST(KernelSymbols, NameCodeAndNothingElse) {
  const KernelSymbols symbols(
      "0000000000000000 A fixed_percpu_data\n"
      "ffffffff81000000 T _stext\n"
      "ffffffff81000000 T startup_64\n"
      "ffffffff81000000 t alias\n"
      "ffffffff81000100 T __sched_text_start\n"
      "ffffffff81000100 t pick_task.isra.0\n"
      "ffffffff81000200 T _etext\n"
      "ffffffff81000300 D jiffies\n"
      "ffffffffc0002000 t ext4_sync_file\t[ext4]\n"
      "ffffffffc0001000 t xfs_log_force\t[xfs]");
  const auto at = [&](std::uint64_t address) {
    return symbols.function_at(ProcessAddress{address});
  };
  EXPECT_TRUE(symbols.usable());
  EXPECT_EQ(at(0x1000), "");
  EXPECT_EQ(at(0xffffffff810000ff), "startup_64");
  EXPECT_EQ(at(0xffffffff81000100), "pick_task");
  EXPECT_EQ(at(0xffffffff81000210), "");
  EXPECT_EQ(at(0xffffffff81000300), "");
  EXPECT_EQ(at(0xffffffffc0001010), "xfs_log_force");
  EXPECT_EQ(at(0xffffffffc0002010), "ext4_sync_file");
  EXPECT_EQ(at(0xffffffffc1000000), "");
  EXPECT_FALSE(KernelSymbols("0000000000000000 T schedule\n").usable());
}

class JitMapFile : public testing::Test {
 protected:
  void append(std::string_view text) const { std::ofstream(path, std::ios::app) << text; }
  std::string_view at(std::uint64_t address) const {
    return map.function_at(ProcessAddress{address});
  }

  const ScratchDir dir;
  const std::string path = dir.write("perf-7.map", "");
  JitMap map{open_regular_file(path), path};
};

TEST_F(JitMapFile, ReadsNodeAndJavaAsAnEditorSavesThem) {
  append(
      "\xef\xbb\xbf"
      "1000 20 JS:*spin /srv/my app.js:1:14\r\n\r\n"
      "0x0000000000002000 0x0000000000000010 int Spin.spin(int, long)");
  testing::internal::CaptureStderr();
  EXPECT_TRUE(map.refresh());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(at(0x101f), "JS:*spin /srv/my app.js:1:14");
  EXPECT_EQ(at(0x1020), "");
  EXPECT_EQ(at(0x2000), "int Spin.spin(int, long)");
  EXPECT_FALSE(map.refresh());
}

TEST_F(JitMapFile, LaterLinesWinOnlyWhereTheyCover) {
  append("1000 100 old\n1040 10 middle\n10f0 20 end\n1000 0 empty\n");
  map.refresh();
  EXPECT_EQ(at(0x1000), "old");
  EXPECT_EQ(at(0x1040), "middle");
  EXPECT_EQ(at(0x1050), "old");
  EXPECT_EQ(at(0x1100), "end");
}

TEST_F(JitMapFile, FollowsAFileThatIsWrittenAByteAtATimeAndThenAnew) {
  testing::internal::CaptureStderr();
  for (const char byte : std::string_view("1000 20 first\n2000 20 second\n")) {
    append({&byte, 1});
    map.refresh();
  }
  EXPECT_EQ(at(0x101f), "first");
  EXPECT_EQ(at(0x2000), "second");
  std::ofstream(path) << "1000 20 rewritten and longer than before\n";
  EXPECT_TRUE(map.refresh());
  EXPECT_EQ(at(0x1000), "rewritten and longer than before");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(JitMapFile, DamagedLinesGiveOneWarningAndCostOnlyThemselves) {
  append("1000 20 before\nnonsense\n1000 zz size\n1000 20\nffffffffffffffff 20 wraps\n" +
         std::string(300'000, '\0') + "\n2000 20 after \xff\n");
  testing::internal::CaptureStderr();
  map.refresh();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("dwell: warning: [^\n]*perf-7.map has lines[^\n]*\n"));
  EXPECT_EQ(at(0x1000), "before");
  EXPECT_EQ(at(0x2000), "after \\xff");
}

}  // namespace
}  // namespace dwell::test
