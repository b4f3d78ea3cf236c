// Which long waits are kept, how they rank, and which flight recordings they lead to.
#include <filesystem>

#include "agent/flights.h"
#include "base/fd.h"
#include "fleet/fixture.h"
#include "recordings/builder.h"

namespace dwell::test {
namespace {

class FleetStalls : public OnBothStores {
 protected:
  const RunningServer server{place};
  const Nanos start = realtime_now() - kHour;
};
DWELL_ON_BOTH_STORES(FleetStalls);

TEST_P(FleetStalls, WhatMayBeALullRanksLowerAndCannotFillTheList) {
  UploadBuilder upload("a", start, 50 * kMinute);
  upload.stall("lock", {.id = 1, .dur = 2 * kSecond})
      .stall("client", {.id = 2, .dur = 2 * kSecond, .maybe_idle = true})
      .stall("hiccup", {.id = 3, .dur = 110 * kMillisecond});
  for (std::uint64_t i = 0; i < 20; ++i) {
    upload.stall("loop" + std::to_string(i),
                 {.id = 10 + i, .dur = static_cast<Nanos>(30 + i) * kSecond, .maybe_idle = true});
  }
  server.send(upload.build());
  Words ranked;
  for (const Json& stack : server.json({"outliers"})["rare"].items())
    ranked.push_back(stack["frames"].texts().at(0));
  ranked.resize(5);
  EXPECT_THAT(ranked, ElementsAre("lock", "client", "loop0", "loop1", "hiccup"));
}

TEST_P(FleetStalls, AFlightServesTheWaitsOfItsHostAndTime) {
  const auto wait = [&](std::uint64_t id, Nanos second) {
    return upload::LongWait{.id = id, .ts = start + second * kSecond, .dur = 2 * kSecond};
  };
  server.send(UploadBuilder("a", start)
                  .stall("before", wait(1, 7))
                  .stall("trigger", wait(2, 9))
                  .stall("first", wait(3, 11))
                  .stall("second", wait(4, 13))
                  .stall("after", wait(5, 20))
                  .build());
  server.send(UploadBuilder("b", start).stall("elsewhere", wait(2, 11)).build());
  server.send({.labels = {{"host", "a"}},
               .start = start + 10 * kSecond,
               .dur = 3500 * kMillisecond,
               .flights = {{2, "one"}}});
  server.send({.labels = {{"host", "a"}},
               .start = start + 12 * kSecond,
               .dur = 5 * kSecond,
               .flights = {{99, "two"}}});

  Words found;
  for (const Json& item : server.json({"waits"})["waits"].items()) {
    const std::string id(item["id"].text());
    const bool served = server.dwell({"fleet", "flight", id, "-o", place.folder / id}).status == 0;
    EXPECT_EQ(served, item["has_flight"].truth());
    if (served)
      found.push_back(item["frames"].texts().at(0) + " " +
                      read_file(place.folder / id).value_or(""));
  }
  EXPECT_THAT(found, testing::UnorderedElementsAre("trigger one", "first one", "second two"));
}

TEST(FleetPushedStalls, AreThoseAmongShortWaitsInAPollOrOnACondition) {
  const StorePlace place("duckdb");
  const RunningServer server(place);
  RecordingBuilder builder;
  int tid = 0;
  for (const auto& [stack, call] : {std::pair("client;poll", "poll"),
                                    {"committer;pthread_cond_wait", "futex"},
                                    {"listener;accept", "accept"},
                                    {"shell;wait4", "wait4"}}) {
    ++tid;
    for (Nanos ts = 0; ts < kSecond; ts += 2 * kMillisecond)
      builder.wait(tid, ts, kMillisecond, stack, {.syscall = call});
    builder.wait(tid, kSecond, 2 * kSecond, stack, {.syscall = call});
  }
  // The first waits of an idle pool are short only because the recording began during them.
  for (int i = 0; i < 200; ++i) {
    ++tid;
    builder.wait(tid, 0, kMillisecond, "pool;poll", {.syscall = "poll"})
        .wait(tid, 2 * kMillisecond, 2 * kSecond, "pool;poll", {.syscall = "poll"});
  }
  const std::string file = builder.write(place.folder / "r.dwell");
  ASSERT_EQ(server.dwell({"push", file, "--min-wait", "10ms"}).status, 0);
  Words kept;
  for (const Json& wait : server.json({"waits"})["waits"].items())
    kept.push_back(wait["frames"].texts().at(0));
  EXPECT_THAT(kept, testing::UnorderedElementsAre("client", "committer"));
}

TEST(AgentFlights, ThatAreNotUploadedAreCountedByTheirCause) {
  const ScratchDir folder;
  LossLedger losses;
  agent::Flights flights(losses);
  const auto saved = [&] {
    return SavedWindow{.path = folder.write("f", "bytes"), .stall = {{Tid{1}, 0}}};
  };
  EXPECT_FALSE(flights.take({.path = folder.write("f", "bytes")}, 0));
  EXPECT_FALSE(flights.take({.path = folder / "missing", .stall = {{Tid{1}, 0}}}, 0));
  for (int i = 0; i < 12; ++i) EXPECT_EQ(flights.take(saved(), 0), "bytes");
  EXPECT_FALSE(flights.take(saved(), kMinute));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_TRUE(flights.take(saved(), kHour + kMinute));

  Words causes;
  for (const Loss& loss : losses.all())
    causes.push_back(std::to_string(loss.count) + " " + loss.cause);
  EXPECT_THAT(causes, testing::UnorderedElementsAre(
                          "1 flight recordings that no stall had triggered",
                          "1 flight recordings that could not be read back from the spool",
                          "1 flight recordings beyond the twelve of an hour"));
}

}  // namespace
}  // namespace dwell::test
