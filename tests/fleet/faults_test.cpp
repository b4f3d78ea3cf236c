// Nothing that was acknowledged is lost, and nothing counts twice.
#include <fmt/core.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/ids.h"
#include "base/text.h"
#include "fleet/fixture.h"
#include "fleet/store/marks.h"
#include "http/server.h"
#include "upload/codec.h"
#include "upload/sender.h"

namespace dwell::test {
namespace {

// Hosts that each upload one interval after another, and repeat one until it is acknowledged.
class Crowd {
 public:
  explicit Crowd(const RunningServer& server) : client_(server.client()) {
    for (int host = 0; host < 12; ++host)
      threads_.emplace_back([this, host] { keep_sending(host); });
  }

  bool gets_further() {
    const std::int64_t wanted = acknowledged + 24;
    return eventually([&] { return acknowledged >= wanted; });
  }
  // Once the uploads that are under way have been acknowledged.
  void stop() {
    stopping_ = true;
    threads_.clear();
  }
  ~Crowd() { stopping_ = giving_up_ = true; }

  std::atomic<std::int64_t> acknowledged = 0;
  std::atomic<std::int64_t> failures = 0;

 private:
  void keep_sending(int host) {
    for (Nanos start = realtime_now() - kHour; !stopping_; start += kMillisecond) {
      const std::string body = upload::encode(
          UploadBuilder("h" + std::to_string(host), start)
              .running("main;f" + std::to_string(acknowledged), 1)
              .stall("main;lock", {.id = static_cast<std::uint64_t>(start), .dur = kSecond})
              .build());
      for (bool taken = false; !taken && !giving_up_;) {
        try {
          client_.send(body, {});
          taken = true;
        } catch (const Error&) {
          ++failures;
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
      }
      ++acknowledged;
    }
  }

  upload::FleetClient client_;
  std::atomic<bool> stopping_ = false, giving_up_ = false;
  std::vector<std::jthread> threads_;
};

void expect_exactly(const RunningServer& server, std::int64_t uploads) {
  EXPECT_EQ(server.json({"top", "--limit", "1"})["total"].integer(), uploads * (kSecond + 1));
  EXPECT_EQ(std::ssize(server.json({"waits", "--limit", "20000"})["waits"].items()), uploads);
  EXPECT_THAT(server.text({"export"}), Not(HasSubstr("[no stack]")));
}

const Words kNoLimit{"--rate", "1000000"};

class KilledServer : public OnBothStores {};
DWELL_ON_BOTH_STORES(KilledServer);

TEST_P(KilledServer, LosesAndRepeatsNothing) {
  RunningServer server(place, kNoLimit);
  Crowd crowd(server);
  for (int round = 0; round < 4; ++round) {
    ASSERT_TRUE(crowd.gets_further());
    // At another point of a commit each time.
    std::this_thread::sleep_for(std::chrono::milliseconds(7 + 83 * round));
    server.kill();
    server.start();
  }
  crowd.stop();
  EXPECT_GT(crowd.failures, 0);
  expect_exactly(server, crowd.acknowledged);
}

TEST(KilledShard, FailsQuestionsAndOnlyItsOwnHostsUploadsUntilItIsBack) {
  StorePlace place("clickhouse");
  const RunningServer server(place, kNoLimit);
  Crowd crowd(server);
  for (const int shard : {2, 1}) {
    ASSERT_TRUE(crowd.gets_further());
    place.kill_shard(shard);
    const Outcome partial = server.dwell({"fleet", "top"});
    EXPECT_EQ(std::pair(partial.status, partial.out), std::pair(1, std::string()));
    EXPECT_THAT(partial.err, HasSubstr("a shard is down"));
    EXPECT_THAT(server.page("/healthz"),
                testing::AllOf(HasSubstr("200 OK"), HasSubstr("degraded")));
    EXPECT_THAT(server.page("/metrics"), HasSubstr("\ndwell_server_shards_down 1\n"));
    ASSERT_TRUE(crowd.gets_further());
    place.start_shards();
  }
  crowd.stop();
  EXPECT_GT(crowd.failures, 0);
  expect_exactly(server, crowd.acknowledged);
  expect_exactly(RunningServer(place), crowd.acknowledged);
}

TEST(HungShard, DoesNotKeepTheServersThreads) {
  const StorePlace place("clickhouse");
  const RunningServer server(place, kNoLimit);
  Crowd crowd(server);
  ASSERT_TRUE(crowd.gets_further());
  ASSERT_EQ(kill(place.shard_pid(2), SIGSTOP), 0);
  EXPECT_THAT(server.page("/healthz"), HasSubstr("degraded"));
  // A host of that shard, whose upload comes after the commit that hangs.
  std::string host = "late";
  while (raw(upload::hash_of(host)) % 2 == 0) host += "r";
  EXPECT_THAT([&] { server.send(UploadBuilder(host, realtime_now()).running("f", 1).build()); },
              testing::ThrowsMessage<upload::Declined>(HasSubstr("is not keeping up")));
  EXPECT_TRUE(crowd.gets_further());
  ASSERT_EQ(kill(place.shard_pid(2), SIGCONT), 0);
  crowd.stop();
  expect_exactly(server, crowd.acknowledged);
}

TEST(KilledShard, OneThatIsLeftOutOrHasLostItsDataIsNotTakenForEmpty) {
  StorePlace place("clickhouse");
  {
    const RunningServer server(place);
    for (const char* host : {"a", "b", "c", "d"})
      server.send(UploadBuilder(host, realtime_now()).running("f", 1).build());
  }
  const auto refusal = [](const std::string& urls) {
    return run_dwell({"server", "--listen", "0", "--clickhouse", urls}).err;
  };
  EXPECT_THAT(refusal(std::string(split(place.urls(), ',')[0])),
              HasSubstr("is shard 1 of 2, and was given as 1 of 1"));
  place.kill_shard(2);
  std::filesystem::remove_all(place.folder / "shards/2/data");
  place.start_shards();
  EXPECT_THAT(refusal(place.urls()), HasSubstr("does not exist, though other shards have data"));
}

// While it lives, no file of this process grows past a size, as if the disk were full.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

TEST(FullStore, KeepsWhatItAcknowledgedAndGoesOnOnceThereIsRoom) {
  constexpr std::int64_t kRows = 10'000;
  const ScratchDir folder;
  auto shard = fleet::open_duckdb_shard(folder / "data", /*log_bytes=*/500'000);
  shard->create(fleet::all_tables());
  std::int64_t acknowledged = 0;
  const auto add = [&] {
    shard->query(fmt::format("INSERT INTO marks SELECT range, hash(range) >> 1, 0, 0 "
                             "FROM range({}, {})",
                             acknowledged, acknowledged + kRows),
                 {});
    acknowledged += kRows;
  };
  const auto stored = [&] {
    std::int64_t rows = 0;
    shard->query("SELECT count(DISTINCT attempt) FROM marks",
                 [&](fleet::AnswerRow& row) { rows = row.integer(); });
    return rows;
  };
  while (acknowledged < 20 * kRows) add();
  {
    // First a checkpoint fails, and then the log cannot grow either.
    const SizeLimit full(std::filesystem::file_size(folder / "data/fleet.duckdb"));
    EXPECT_THROW(while (acknowledged < 500 * kRows && stored() == acknowledged) add(), Error);
    EXPECT_GT(std::filesystem::file_size(folder / "data/fleet.duckdb.wal"), 1'000'000U);
    EXPECT_EQ(stored(), acknowledged);
  }
  add();
  EXPECT_EQ(stored(), acknowledged);
  shard.reset();
  EXPECT_FALSE(std::filesystem::exists(folder / "data/fleet.duckdb.wal"));
  shard = fleet::open_duckdb_shard(folder / "data");
  EXPECT_EQ(stored(), acknowledged);
}

// Stands in for today's ClickHouse, which has a setting that Debian's lacks.
TEST(NewerShard, IsToldNotToQueueInserts) {
  for (const bool has_setting : {true, false}) {
    std::atomic<int> inserts = 0, at_once = 0;
    const HttpServer clickhouse({.address = {"127.0.0.1"}}, [&](const HttpRequest& request) {
      if ((request.query + request.body).find("INSERT") != std::string::npos) {
        ++inserts;
        if (request.query.find("&async_insert=0") != std::string::npos) ++at_once;
      }
      const bool is_asked = request.body.find("'async_insert'") != std::string::npos;
      return HttpResponse{.content_type = "text/plain",
                          .body = is_asked && has_setting ? "1\n" : ""};
    });
    const auto shard = fleet::open_clickhouse_shard(Url::parse(clickhouse.origin(), "URL"), "");
    shard->create(fleet::all_tables());
    fleet::add_mark(*shard, fleet::Mark::place, 0, 1, 0);
    const fleet::UploadRows rows{.receipts = {fleet::ReceiptRow{}}};
    shard->insert(std::array{&rows});
    EXPECT_EQ(inserts, 2);
    EXPECT_EQ(at_once, has_setting ? 2 : 0);
  }
}

class Delivery : public OnBothStores {
 protected:
  upload::Upload interval(int number, Nanos clock_error = 0) const {
    return UploadBuilder("a", start + number * kMinute + clock_error)
        .stall("main;f" + std::to_string(number),
               {.id = static_cast<std::uint64_t>(number), .dur = kSecond})
        .build();
  }

  const Nanos start = realtime_now() - kHour;
  RunningServer server{place};
};
DWELL_ON_BOTH_STORES(Delivery);

TEST_P(Delivery, ALostReplyIsMadeUpForAndCountsOnce) {
  std::atomic<int> requests = 0;
  const upload::FleetClient behind = server.client();
  const HttpServer proxy(
      {.address = {"127.0.0.1"}, .keep_alive = false}, [&](const HttpRequest& request) {
        const bool is_new = behind.send(request.body, {});
        ++requests;
        return is_new ? HttpResponse{502} : HttpResponse{200, kJsonType, R"({"upload":"x"})"};
      });
  upload::Spool spool(place.folder / "spool", 1'000'000);
  for (int i = 0; i < 3; ++i) spool.add(interval(i), upload::SteadyClock::current());
  const upload::FleetClient client({.url = Url::parse(proxy.origin(), "")});
  const upload::Sender sender(spool, client, 50 * kMillisecond);
  ASSERT_TRUE(eventually([&] { return sender.figures().uploads == 3; }));
  EXPECT_EQ(requests, 6);
  EXPECT_EQ(server.json({"top"})["total"].integer(), 3 * kSecond);
}

TEST_P(Delivery, AFullSpoolDropsTheOldestAndTheServerLearnsHowMany) {
  server.kill();
  const upload::FleetClient client = server.client();
  constexpr std::uint64_t kRoom = 1500;
  upload::Spool spool(place.folder / "spool", kRoom);
  upload::Sender sender(spool, client, 50 * kMillisecond);
  for (int i = 0; i < 40; ++i) {
    spool.add(interval(i), upload::SteadyClock::current());
    sender.notify();
    EXPECT_LE(spool.figures().bytes, kRoom);
  }
  ASSERT_TRUE(eventually([&] { return sender.figures().failures > 1; }));
  server.start();
  ASSERT_TRUE(eventually([&] { return spool.figures().uploads == 0; }));
  const Json top = server.json({"top"});
  const Json loss = top["losses"].items().at(0);
  EXPECT_EQ(loss["cause"].text(), "intervals dropped from a full spool");
  EXPECT_GT(loss["count"].integer(), 20);
  EXPECT_EQ(loss["count"].integer() + top["total"].integer() / kSecond, 40);
  EXPECT_THAT(server.text({"export"}), HasSubstr("f39 "));
}

TEST_P(Delivery, AWrongClockIsCorrected) {
  int number = 0;
  for (const Nanos error : {-20 * 8760 * kHour, 3 * kHour}) {
    const std::string body = upload::encode(interval(number++, error));
    EXPECT_TRUE(server.client().send(body, realtime_now() + error));
    // It was set right before the second try.
    EXPECT_FALSE(server.client().send(body, realtime_now()));
  }
  const std::vector<Json> waits = server.json({"waits", "--since", "2h"})["waits"].items();
  ASSERT_EQ(waits.size(), 2U);
  for (const Json& wait : waits) {
    const Nanos expected = start + (wait["frames"].texts().at(1) == "f0" ? 0 : kMinute);
    EXPECT_LT(std::abs(wait["ts"].integer() - expected), 20 * kSecond);
  }
  EXPECT_EQ(server.json({"top", "--since", "2h"})["total"].integer(), 2 * kSecond);
}

TEST(Delay, IsNotTakenForAWrongClockUnlessItIsTheSameAgain) {
  const StorePlace place("duckdb");
  const RunningServer server(place);
  const Nanos start = realtime_now() - kHour;
  int number = 0;
  const auto shift_after = [&](Nanos lag) {
    const upload::LongWait wait{.id = static_cast<std::uint64_t>(++number),
                                .dur = number * kSecond};
    server.client().send(upload::encode(UploadBuilder("a", start).stall("f", wait).build()),
                         realtime_now() - lag);
    return server.json({"waits"})["waits"].items().at(0)["ts"].integer() - start;
  };
  EXPECT_EQ(shift_after(10 * kSecond), 0);
  EXPECT_EQ(shift_after(40 * kSecond), 0);
  EXPECT_TRUE(eventually([&] { return shift_after(40 * kSecond) >= 40 * kSecond; }));
}

}  // namespace
}  // namespace dwell::test
