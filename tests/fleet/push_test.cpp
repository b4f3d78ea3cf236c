#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "binary/elf_file.h"
#include "fleet/fixture.h"
#include "recordings/builder.h"

namespace dwell::test {
namespace {

class FleetPush : public testing::Test {
 protected:
  StorePlace place{"duckdb"};
};

TEST_F(FleetPush, ARecordingKeepsItsWeightsAndItsLongWaitsAndCountsOnce) {
  const RunningServer server(place);
  const std::string file =
      RecordingBuilder()
          .thread(7, "shop")
          .thread(8, "holder", 7)
          .sample(7, 0, 100, "main;work")
          .wait(7, 100, 2 * kSecond, "main;order;pthread_mutex_lock",
                {.runqueue_ns = 50,
                 .syscall = "futex",
                 .waker_tid = 8,
                 .waker_stack = "start;unlock"})
          .wait(8, 0, 3 * kSecond, "start;epoll_wait", {.syscall = "epoll_wait"})
          .wait(8, 3 * kSecond, 1000, "start;read", {.weight = 5000, .syscall = "read"})
          .loss("stacks cut", 3, "")
          .write(place.folder / "r.dwell");
  EXPECT_THAT(server.dwell({"push", file, "--label", "host=a"}).err,
              HasSubstr("as host a: 5 stacks and 1 long wait"));
  std::filesystem::copy(file, place.folder / "copy.dwell");
  EXPECT_THAT(server.dwell({"push", place.folder / "copy.dwell", "--label", "host=a"}).err,
              HasSubstr("counts it once"));
  EXPECT_EQ(server.text({"export"}),
            "shop;main;order;pthread_mutex_lock 2000000000\nshop;main;work "
            "100\nshop;start;epoll_wait 3000000000\nshop;start;read 5000\n");

  EXPECT_EQ(server.dwell({"push", file, "--label", "host=b"}).status, 0);
  const Json top = server.json({"top", "--state", "sleeping"});
  EXPECT_EQ(top["idle"].integer(), 6 * kSecond);
  EXPECT_EQ(top["losses"].items().at(0)["count"].integer(), 6);
  EXPECT_EQ(top["stacks"].items().at(1)["count"].real(), 10);
  const std::vector<Json> waits = server.json({"waits"})["waits"].items();
  ASSERT_EQ(waits.size(), 2U);
  EXPECT_EQ(waits[0]["ts"].integer(), 1'700'000'000 * kSecond + 100);
  EXPECT_EQ(waits[0]["waker"]["thread"].text(), "holder");
  EXPECT_THAT(server.text({"flame", "-o", "-", "--min-wait", "1s", "--no-idle"}),
              testing::AllOf(HasSubstr("<svg"), HasSubstr("pthread_mutex_lock"),
                             Not(HasSubstr("epoll_wait"))));
}

TEST_F(FleetPush, OtherToolsProfilesKeepTheirEventsThroughPprofAndBack) {
  const RunningServer server(place);
  const std::string folded = "app;main;parse 30\napp;main;read;vfs_read_[k] 12\n";
  ASSERT_EQ(server.dwell({"push", place.folder.write("a.folded", folded)}).status, 0);
  EXPECT_EQ(server.text({"export", "--since", "1m"}), folded);
  EXPECT_EQ(server.text({"export", "--no-kernel", "--by", "host"}),
            "unknown;app;main;parse 30\nunknown;app;main;read 12\n");
  server.text({"export", "-o", place.folder / "all.pb.gz"});
  EXPECT_EQ(run_dwell({"export", place.folder / "all.pb.gz"}).out, folded);

  server.send(UploadBuilder("b", realtime_now()).running("main", 5).build());
  const Outcome both = server.dwell({"fleet", "export"});
  EXPECT_EQ(both.out, "main 5\n");
  EXPECT_THAT(both.err, HasSubstr("--event"));
}

class FleetNames : public FleetPush {
 protected:
  // As an agent would send it of a stripped copy.
  upload::Upload unnamed(const std::string& host) const {
    const std::string symbols = run({"sh", "-c", "nm \"$0\" | grep ' take_order$'", binary}).out;
    upload::Upload upload = UploadBuilder(host, realtime_now()).running("main;x", 5).build();
    upload.frames[1] =
        upload::frame_named(fmt::format("{}+0x{:x}", host, std::stoull(symbols, nullptr, 16)),
                            build_id_of(open_for_reading(binary)));
    return upload;
  }

  const std::string binary = build_path("tests/workloads/workload");
};

TEST_F(FleetNames, ComeFromTheServersDebugFilesAndJoinThoseOfHostsWithSymbols) {
  const std::string debug = place.folder / "debug";
  std::filesystem::create_directory(debug);
  {
    const RunningServer without(place);
    without.send(unnamed("early"));
    EXPECT_THAT(without.text({"export"}), HasSubstr("main;early+0x"));
  }
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", binary, debug + "/any.name"}).status, 0);
  const RunningServer server(place, {"--debug-dir", debug});
  EXPECT_EQ(server.text({"export"}), "main;take_order 5\n");
  server.send(unnamed("stripped"));
  server.send(UploadBuilder("whole", realtime_now()).running("main;take_order", 5).build());
  EXPECT_EQ(server.json({"top"})["stacks"].items().at(0)["hosts"].integer(), 2);
}

TEST_F(FleetNames, ComeFromDebuginfod) {
  const std::string id = build_id_of(open_for_reading(binary));
  // The library reads a folder that is laid out as a server's paths are.
  std::filesystem::create_directories(place.folder / ("served/buildid/" + id));
  std::filesystem::copy(binary, place.folder / ("served/buildid/" + id + "/debuginfo"));
  const RunningServer server(place, {},
                             {"DEBUGINFOD_URLS=file://" + place.folder / "served",
                              "DEBUGINFOD_CACHE_PATH=" + place.folder / "cache"});
  server.send(unnamed("stripped"));
  EXPECT_EQ(server.text({"export"}), "main;take_order 5\n");
}

}  // namespace
}  // namespace dwell::test
