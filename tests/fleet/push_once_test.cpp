// Which pushes are the same one.
#include <filesystem>
#include <protozero/pbf_writer.hpp>

#include "binary/elf_file.h"
#include "fleet/fixture.h"
#include "recordings/builder.h"

namespace dwell::test {
namespace {

class FleetPushOnce : public testing::Test {
 protected:
  bool is_new(const Words& arguments) const {
    const Outcome outcome = server.dwell(Words{"push"} + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.err.find("counts it once") == std::string::npos;
  }

  StorePlace place{"duckdb"};
  const RunningServer server{place};
};

// One sample at an address in the binary, without a name. The numbers are profile.proto's.
std::string unnamed_pprof(const std::string& path, const std::string& build_id,
                          std::uint64_t address) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  const auto add = [&](std::uint32_t field,
                       std::initializer_list<std::pair<std::uint32_t, std::uint64_t>> numbers) {
    protozero::pbf_writer message(out, field);
    for (const auto& [inner, value] : numbers) message.add_uint64(inner, value);
  };
  add(1, {{1, 1}, {2, 2}});
  add(2, {{1, 1}, {2, 5}});
  add(3, {{1, 1}, {3, 1 << 30}, {5, 3}, {6, 4}});
  add(4, {{1, 1}, {2, 1}, {3, address}});
  for (const std::string& text : Words{"", "samples", "count", path, build_id})
    out.add_string(6, text);
  return bytes;
}

TEST_F(FleetPushOnce, WhateverIsKeptWholeButNotWhateverIsSelected) {
  const std::string file = RecordingBuilder()
                               .sample(7, 0, 100, "main;work;fault_[k]")
                               .wait(7, 100, kSecond, "main;pthread_mutex_lock")
                               .write(place.folder / "r.dwell");
  EXPECT_TRUE(is_new({file}));
  EXPECT_FALSE(is_new({file, "--keep-over", "5s"}));
  EXPECT_TRUE(is_new({file, "--label", "release=2"}));
  EXPECT_TRUE(is_new({file, "--state", "running"}));
  EXPECT_TRUE(is_new({file, "--no-kernel"}));
  EXPECT_TRUE(is_new({file, "--to", "500ms"}));
}

TEST_F(FleetPushOnce, WhicheverDebugFilesAreFound) {
  const std::string binary = build_path("tests/workloads/workload");
  const std::string stripped = place.folder / "shop", debug = place.folder / "debug";
  std::filesystem::create_directory(debug);
  std::filesystem::copy(binary, debug + "/shop.debug");
  ASSERT_EQ(run({"strip", "-o", stripped, binary}).status, 0);
  const std::uint64_t address =
      std::stoull(run({"sh", "-c", "nm \"$0\" | grep ' take_order$'", binary}).out, nullptr, 16) +
      4;
  const std::string id = build_id_of(open_for_reading(binary));
  const std::string file = place.folder.write("a.pb", unnamed_pprof(stripped, id, address));
  ASSERT_THAT(run_dwell({"export", file}).out, Not(HasSubstr("take_order")));
  ASSERT_THAT(run_dwell({"export", file, "--debug-dir", debug}).out, HasSubstr("take_order"));

  EXPECT_TRUE(is_new({file}));
  EXPECT_FALSE(is_new({file, "--debug-dir", debug}));
  std::filesystem::remove(stripped);
  EXPECT_FALSE(is_new({file}));
  EXPECT_TRUE(is_new({place.folder.write("b.pb", unnamed_pprof(stripped, id, address + 1))}));
}

TEST_F(FleetPushOnce, InAnyPackingButNotWithOtherNames) {
  const std::string file = place.folder.write("a.folded", "app;main;parse 30\n");
  ASSERT_EQ(run({"gzip", "-k", file}).status, 0);
  ASSERT_EQ(run_dwell({"import", file, "-o", file + ".dwell"}).status, 0);
  EXPECT_TRUE(is_new({file}));
  EXPECT_FALSE(is_new({place.folder.write("renamed", "app;main;parse 30\n")}));
  EXPECT_FALSE(is_new({file + ".gz"}));
  EXPECT_FALSE(is_new({file + ".dwell"}));
  EXPECT_TRUE(is_new({place.folder.write("b.folded", "app;main;print 30\n")}));
  EXPECT_TRUE(is_new({place.folder.write("c.folded", "other;main;parse 30\n")}));
}

}  // namespace
}  // namespace dwell::test
