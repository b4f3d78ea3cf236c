// Debug files that are wrong, missing, damaged, in a container or on a server.
#include <arpa/inet.h>
#include <fcntl.h>
#include <gelf.h>
#include <gmock/gmock.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "base/text.h"
#include "binary/kernel_files.h"
#include "symbolize/inventory.h"
#include "symbolize/symbolizer.h"
#include "symbolize/workshop.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Words kInlined{"nap_outer", "nap_middle", "nap_inner"};

Words warnings_in(const std::string& err) {
  Words warnings;
  for (const std::string_view line : split(err, '\n')) {
    if (line.starts_with("dwell: warning: ")) warnings.emplace_back(line);
  }
  return warnings;
}

bool has_inlined_frames(const Outcome& outcome) {
  return has_frames(parse_answers(outcome.out), kInlined);
}

TEST(DebugFiles, OfAnotherBuildAreRefusedWithOneWarning) {
  const Workshop workshop("c gcc -Wl,--build-id=0x0bad0bad; cp app other; c gcc; keep; strip app");
  for (const std::string place : {"app", "app.debug", "$(by_id app)"}) {
    workshop.shell("rm -r debug; install -D other debug/" + place);
    const Outcome outcome = workshop.probe(workshop.addresses());
    EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("its build id is 0bad0bad")));
    EXPECT_THAT(outcome.out, Not(HasSubstr("nap")));
  }
  workshop.shell("cp reference debug/right");
  const Outcome outcome = workshop.probe(workshop.addresses());
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(has_inlined_frames(outcome));
}

TEST(DebugFiles, WithTheWrongChecksumAreRefused) {
  const Workshop workshop(
      "c gcc -Wl,--build-id=none; keep; detach a.dbg; objcopy --add-gnu-debuglink=a.dbg app;"
      "echo >>a.dbg");
  const Outcome outcome = workshop.probe(workshop.addresses());
  EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("checksum")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("nap")));
}

TEST(DebugFiles, ThatLackTheirOtherPartStillGiveNamesAndLines) {
  for (const std::string script :
       {"c gcc -gsplit-dwarf; keep; mv app-main.dwo app-nap.dwo",
        "c gcc; keep; cp app twin; dwz -m common app twin; cp twin common"}) {
    const Workshop workshop(script);
    const Outcome outcome = workshop.probe(workshop.addresses());
    EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("cannot find"))) << script;
    EXPECT_THAT(outcome.out, HasSubstr("nap_outer\n" + workshop.dir() / "nap.c:"));
  }
}

TEST(DebugFiles, AreFoundInAContainerThroughItsOwnLinks) {
  const Workshop workshop(
      "c gcc; detach root/store/file; link=root/usr/lib/debug/$(by_id app);"
      "mkdir -p $(dirname $link); ln -s /store/file $link");
  ModuleOrigin origin{"/bin/app", workshop.open("app")->build_id()};
  const DebugSearch search{.debuginfod = false};
  EXPECT_EQ(find_debug_file(origin, nullptr, search), nullptr);
  origin.root = std::make_shared<Fd>(open((workshop.dir() / "root").c_str(), O_PATH | O_CLOEXEC));
  const FileAddress entry = workshop.open("app")->entry();
  EXPECT_EQ(ModuleSymbolizer(origin, nullptr, search).frames_at(entry).at(0).function, "_start");
}

TEST(DebugFiles, GiveTheSymbolsOfAnotherKernel) {
  const Workshop workshop(
      "echo '_stext: nop; .type schedule, @function; schedule: ret' >k.s;"
      "gcc -nostdlib -static -Wl,-Ttext=0x500000,-e,0,--build-id=0xaa01aa01 k.s -o debug/image");
  const BinaryFinder finder({.debug = {{workshop.dir() / "debug"}, false}});
  EXPECT_THAT(kernel_symbols_of("aa01aa01", "0.0", finder, workshop.dir() / "kallsyms"),
              AllOf(HasSubstr("500000 t _stext\n"), HasSubstr("500001 t schedule\n")));
}

TEST(Inventory, SaysWhatThereIsAndWhere) {
  const Workshop workshop(
      "c gcc; keep; strip -g app -o symbols; detach debug/file; xz -k symbols;"
      "objcopy --add-section .gnu_debugdata=symbols.xz app mini; objcopy -R .dynsym app bare");
  const auto of = [&](const std::string& file, const Words& folders = {}) {
    const Inventory found = take_inventory({file}, *workshop.open(file), {folders, false});
    return std::tuple(found.symbols, found.debug_info, found.debug_file);
  };
  EXPECT_EQ(of("reference"), std::tuple(SymbolCoverage::full, true, ""));
  EXPECT_EQ(of("symbols"), std::tuple(SymbolCoverage::full, false, ""));
  EXPECT_EQ(of("mini"), std::tuple(SymbolCoverage::mini, false, ""));
  EXPECT_EQ(of("app"), std::tuple(SymbolCoverage::dynamic, false, ""));
  EXPECT_EQ(of("bare"), std::tuple(SymbolCoverage::none, false, ""));
  EXPECT_EQ(of("app", {workshop.dir() / "debug"}),
            std::tuple(SymbolCoverage::full, true, workshop.dir() / "debug/file"));
}

TEST(ManyModules, KeepTheirAnswersWhenIdleOnesAreDropped) {
  const Workshop workshop("c gcc; keep");
  const FileAddress address{std::stoull(workshop.addresses("^nap_outer$"))};
  std::vector<std::unique_ptr<ModuleSymbolizer>> modules;
  while (modules.size() < 30) {
    modules.push_back(
        std::make_unique<ModuleSymbolizer>(ModuleOrigin{}, workshop.open("app"), DebugSearch{}));
  }
  for (std::size_t lookup = 0; lookup < 6000; ++lookup) {
    ASSERT_THAT(modules[lookup / 100 % 30]->frames_at(address).at(0).file, HasSubstr("nap.c"));
  }
}

TEST(ElfFile, SectionsOutliveTheTruncationOfTheirFile) {
  // One section fits in memory, and one exceeds the budget for it.
  const Workshop workshop(
      "c gcc; truncate -s 40M large; echo end >>large; objcopy --add-section .large=large app");
  const std::unique_ptr<ElfFile> file = workshop.open("app");
  ModuleSymbolizer symbolizer({}, file->reopen(), {.debuginfod = false});
  const Bytes small = file->section(".interp").value().bytes;
  const Bytes large = file->section(".large").value().bytes;
  workshop.shell(": >app");
  file->release_pages();
  EXPECT_THAT(std::string(ByteCursor(small).c_string()), HasSubstr("ld-linux"));
  EXPECT_EQ(ByteCursor(large.last(4)).read<char>(), 'e');
  EXPECT_FALSE(file->section(".text"));
  EXPECT_THAT(symbolizer.frames_at(file->entry()), IsEmpty());
}

TEST(ElfFile, FindsUnwindRulesWithoutSectionHeaders) {
  const Workshop workshop("c gcc -fuse-ld=lld; keep; llvm-objcopy --strip-sections app");
  const std::unique_ptr<ElfFile> whole = workshop.open("reference");
  const std::unique_ptr<ElfFile> bare = workshop.open("app");
  const ElfFile::Section expected = whole->eh_frame().value();
  const ElfFile::Section found = bare->eh_frame().value();
  EXPECT_EQ(found.address, expected.address);
  EXPECT_EQ(to_hex(found.bytes.first(expected.bytes.size())), to_hex(expected.bytes));
  EXPECT_EQ(bare->build_id(), whole->build_id());
  // lld loads the code one page above its place in the file.
  const FileOffset offset{raw(bare->entry()) - 0x1000};
  EXPECT_EQ(bare->address_of(offset), bare->entry());
}

TEST(ElfFile, ReadsACompressedSymbolTable) {
  const Workshop workshop("c gcc; keep; strip --strip-debug app");
  const std::string plain = workshop.probe(workshop.addresses()).out;
  ASSERT_THAT(plain, HasSubstr("nap_outer"));
  {
    ASSERT_NE(elf_version(EV_CURRENT), EV_NONE);
    const Fd file(open((workshop.dir() / "app").c_str(), O_RDWR | O_CLOEXEC));
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file.get(), ELF_C_RDWR, nullptr),
                                                       elf_end);
    Elf_Scn* table = nullptr;
    GElf_Shdr header{};
    while (header.sh_type != SHT_SYMTAB) {
      table = elf_nextscn(elf.get(), table);
      ASSERT_NE(gelf_getshdr(table, &header), nullptr);
    }
    ASSERT_EQ(elf_compress(table, ELFCOMPRESS_ZLIB, 0), 1);
    elf_flagelf(elf.get(), ELF_C_SET, ELF_F_LAYOUT | ELF_F_DIRTY);
    ASSERT_GT(elf_update(elf.get(), ELF_C_WRITE), 0) << elf_errmsg(-1);
  }
  EXPECT_EQ(workshop.probe(workshop.addresses()).out, plain);
}

TEST(ElfFile, NamesALabelInASectionWhoseNumberExceeds16Bits) {
  const Workshop workshop(
      R"(seq -f '.section .filler%g,"a"; .byte 0' 65600 >s.s)"
      "\n"
      R"(echo '.section .last,"ax"; label: nop' >>s.s; clang -shared -nostdlib -fuse-ld=lld s.s -o app)");
  const FileAddress label = workshop.open("app")->address_of_section(".last").value();
  EXPECT_THAT(workshop.probe(std::to_string(raw(label))).out, testing::StartsWith("label\n"));
}

// The function's lines stay in the table, from address 0 to beyond the start of the real code.
TEST(Lines, OfALargeFunctionThatTheLinkerDiscardedAreIgnored) {
  for (const std::string compiler : {"gcc -gdwarf-4", "clang -fuse-ld=lld"}) {
    const Workshop workshop(
        "build='c " + compiler + " -ffunction-sections -Wl,--gc-sections'; $build; keep;" +
        "{ echo 'void unused(void) {'; seq -f 'naps = %g;' 1500; echo '}'; } >>nap.c; $build");
    const std::string expected = workshop.probe(workshop.addresses(), {"reference"}).out;
    EXPECT_THAT(expected, HasSubstr("nap.c:16"));
    EXPECT_EQ(workshop.probe(workshop.addresses("nap|^main$", "app")).out, expected) << compiler;
  }
}

// Where the headers and each section lie, so that small ones get their share of the damage.
std::vector<std::pair<std::size_t, std::size_t>> parts_of(const ElfFile& file) {
  GElf_Ehdr header{};
  gelf_getehdr(file.handle(), &header);
  std::vector<std::pair<std::size_t, std::size_t>> parts{
      {0, header.e_phoff + header.e_phnum * header.e_phentsize},
      {header.e_shoff, header.e_shnum * header.e_shentsize}};
  GElf_Shdr section{};
  for (int i = 1; gelf_getshdr(elf_getscn(file.handle(), i), &section) != nullptr; ++i) {
    if (section.sh_type != SHT_NOBITS && section.sh_size != 0) {
      parts.emplace_back(section.sh_offset, section.sh_size);
    }
  }
  return parts;
}

TEST(Damage, CostsAtMostOneWarningForEachFile) {
  for (const std::string script :
       {"cpp gcc $same", "c clang $same -fuse-ld=lld", "c gcc $same -gdwarf-4 -gz",
        "c gcc $same; objcopy --compress-debug-sections=zstd app"}) {
    // Without the folder's random name in them, the files are the same in every run.
    const Workshop workshop("same=-ffile-prefix-map=$PWD=.;" + script + "; keep");
    const std::string sound = read_file(workshop.dir() / "app").value();
    const auto parts = parts_of(*workshop.open("app"));
    std::mt19937 random(1);
    Words files;
    for (std::size_t i = 0; i < 6 * parts.size(); ++i) {
      std::string bytes = sound;
      const auto part = parts[i % parts.size()];
      for (std::size_t hits = 0; hits <= i / parts.size(); ++hits) {
        bytes[part.first + random() % part.second] = static_cast<char>(random());
      }
      if (i % 20 == 0) bytes.resize(random() % bytes.size());
      files.push_back("damaged/" + std::to_string(i) + ".elf");
      workshop.dir().write(files.back(), bytes);
    }
    const Outcome outcome = workshop.probe(workshop.addresses(), files);
    ASSERT_EQ(outcome.status, 0) << script << "\n" << outcome.err;
    const Words warnings = warnings_in(outcome.err);
    EXPECT_THAT(warnings, Not(IsEmpty()));
    for (const std::string& file : files) {
      EXPECT_THAT(warnings, testing::Contains(HasSubstr(file)).Times(testing::Le(1)));
    }
  }
}

TEST(Damage, ToDwarfLeavesTheSymbols) {
  const Workshop workshop("c gcc; keep; objcopy --update-section .debug_info=nap.c app");
  const Outcome outcome = workshop.probe(workshop.addresses());
  EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("app is damaged")));
  EXPECT_TRUE(has_frames(parse_answers(outcome.out), {"nap_outer"}));
}

Words asking(const Workshop& workshop, int port) {
  return {"DEBUGINFOD_URLS=http://127.0.0.1:" + std::to_string(port), "no_proxy=*",
          "DEBUGINFOD_CACHE_PATH=" + workshop.dir() / "cache"};
}

// Gives this thread, and what it starts, a network of its own with nothing but loopback.
bool enter_private_network() {
  if (unshare(CLONE_NEWNET) != 0) return false;
  const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP;
  return ioctl(control.get(), SIOCSIFFLAGS, &request) == 0;
}

void fetch_from_a_real_server(const Workshop& workshop) {
  const Words environment = asking(workshop, 8002) + Words{"DEBUGINFOD_TIMEOUT=0"};
  const std::string addresses = workshop.addresses();
  {
    const Process server({"debuginfod", "-p", "8002", "-d", ":memory:", "-F", "served"},
                         {.directory = workshop.dir().path()});
    ASSERT_TRUE(eventually([&] {
      return run({"bash", "-c",
                  "rm -rf cache; debuginfod-find debuginfo ./app && "
                  "debuginfod-find debuginfo ./served/common && rm -r cache"},
                 {.directory = workshop.dir().path(), .environment = environment})
                 .status == 0;
    })) << server.err();
    EXPECT_FALSE(has_inlined_frames(workshop.probe(addresses)));

    const Words probe = workshop.probe_command();
    const std::string command = "'" + probe[0] + "' debug app <addresses";
    workshop.dir().write("addresses", addresses);
    const Outcome on_terminal =
        run({"script", "-qec", command, "/dev/null"},
            {.directory = workshop.dir().path(), .environment = environment});
    EXPECT_THAT(on_terminal.out, AllOf(HasSubstr(" for app"), HasSubstr("nap_inner")));
  }
  const Outcome from_cache = workshop.probe(addresses, {"app"}, environment);
  EXPECT_TRUE(has_inlined_frames(from_cache));
  EXPECT_EQ(from_cache.err, "");
}

TEST(Debuginfod, ServesDebugAndDwzFilesWithProgressAndACache) {
  const Workshop workshop(
      "c gcc; keep; cp app twin; mkdir served; dwz -m served/common -M /elsewhere app twin;"
      "detach served/app.debug");
  // Debian's server cannot be told to listen on loopback alone.
  bool isolated = false;
  std::thread([&] {
    isolated = enter_private_network();
    if (isolated) fetch_from_a_real_server(workshop);
  }).join();
  if (!isolated) GTEST_SKIP() << "a network namespace needs CAP_SYS_ADMIN";
}

// A socket that listens on loopback, and does not block.
struct Listener {
  Fd fd{socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  int port = 0;

  Listener() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(fd.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(listen(fd.get(), 16), 0);
    getsockname(fd.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
  }

  Fd accept() const { return Fd(accept4(fd.get(), nullptr, nullptr, SOCK_CLOEXEC)); }
};

void answer_every_request(const std::stop_token& stop, const Listener& listener,
                          const std::string& status) {
  for (pollfd waiting{listener.fd.get(), POLLIN}; !stop.stop_requested(); poll(&waiting, 1, 10)) {
    const Fd client = listener.accept();
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client.get(), &byte, 1) == 1;) {
      request += byte;
    }
    const std::string reply =
        "HTTP/1.1 " + status + " No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    if (client) send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }
}

TEST(Debuginfod, AServersErrorIsReportedOnceAndNotRememberedAsAMissingFile) {
  const Workshop workshop(
      "c gcc -Wl,--build-id=0xaa01aa01; keep; strip app -o one;"
      "c gcc -Wl,--build-id=0xaa02aa02; strip app -o two");
  for (const std::string status : {"401", "500", "404"}) {
    const Listener listener;
    const std::jthread server(answer_every_request, std::cref(listener), status);
    const Outcome outcome =
        workshop.probe(workshop.addresses(), {"one", "two"},
                       asking(workshop, listener.port) + Words{"DEBUGINFOD_TIMEOUT=0"});
    const bool missing = status == "404";
    if (missing) {
      EXPECT_EQ(outcome.err, "");
    } else {
      EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("error: " + status)));
    }
    EXPECT_EQ(read_file(workshop.dir() / "cache/aa01aa01/debuginfo").has_value(), missing);
  }
  const Words in_a_folder{"DEBUGINFOD_URLS=file://" + workshop.dir() / "debug",
                          "DEBUGINFOD_CACHE_PATH=" + workshop.dir() / "other-cache"};
  EXPECT_EQ(workshop.probe(workshop.addresses(), {"one"}, in_a_folder).err, "");
}

TEST(Debuginfod, RootUsesNoCacheThatAnotherUserCanChange) {
  if (geteuid() != 0) GTEST_SKIP() << "it needs root, and a second user";
  const Workshop workshop(
      "c gcc -Wl,--build-id=0xaa01aa01; keep; strip app -o one;"
      "install -D app served/buildid/aa01aa01/debuginfo; mkdir victim theirs; mkdir -m 777 open;"
      "ln -s victim planted; chown -h 65534 planted theirs");
  const auto probe = [&](const std::string& cache) {
    return workshop.probe(workshop.addresses(), {"one"},
                          {"DEBUGINFOD_URLS=file://" + workshop.dir() / "served",
                           "DEBUGINFOD_CACHE_PATH=" + workshop.dir() / cache});
  };
  for (const std::string cache : {"planted", "theirs/cache", "open"}) {
    EXPECT_THAT(warnings_in(probe(cache).err), ElementsAre(HasSubstr("another user can change")));
    EXPECT_FALSE(open_for_reading(workshop.dir() / (cache + "/aa01aa01/debuginfo"))) << cache;
  }
  EXPECT_TRUE(has_inlined_frames(probe("own")));
}

TEST(Debuginfod, ASilentServerCostsOneTimeOutAndLeavesTheCacheInUse) {
  const Workshop workshop(
      "for id in aa01 aa02 aa03; do c gcc -Wl,--build-id=0x$id$id; strip app -o $id; done;"
      "keep; install -D app cache/aa03aa03/debuginfo");
  const Listener listener;
  const Outcome outcome =
      workshop.probe(workshop.addresses(), {"aa01", "aa02", "aa03"},
                     asking(workshop, listener.port) + Words{"DEBUGINFOD_TIMEOUT=1"});
  EXPECT_THAT(warnings_in(outcome.err), ElementsAre(HasSubstr("debuginfod timed out")));
  EXPECT_TRUE(has_inlined_frames(outcome));
  EXPECT_FALSE(open_for_reading(workshop.dir() / "cache/aa01aa01/debuginfo"));
  while (const Fd client = listener.accept()) {
    EXPECT_THAT(read_all(client.get()).value_or(""), Not(HasSubstr("aa02")));
  }
}

}  // namespace
}  // namespace dwell::test
