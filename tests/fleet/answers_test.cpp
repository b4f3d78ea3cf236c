// What diff and outliers conclude.
#include <fmt/core.h>

#include <future>
#include <random>

#include "base/text.h"
#include "fleet/fixture.h"
#include "fleet/noise.h"

namespace dwell::test {
namespace {

std::string line_of(const std::string& output, const std::string& name) {
  const std::size_t start = output.find(name + " ") + name.size() + 1;
  return output.substr(start, output.find('\n', start) - start);
}

class SimulatedDay : public OnBothStores {};
DWELL_ON_BOTH_STORES(SimulatedDay);

// To be quick, all but the day's last minute is one interval. bench/run fleet_day checks the same
// of hours and minutes.
TEST_P(SimulatedDay, TheStallAndTheRegressionComeFirstAndSumsAreExact) {
  if (kSanitized) GTEST_SKIP() << "a thousand hosts take minutes under the sanitizers";
  const RunningServer server(place);
  const Nanos start = realtime_now() / kSecond - 86'400 - 60, stall = start + 50'000;
  fleet::Weight total = 0, active = 0;
  std::string stalled_host;
  for (const auto& [from, length] : {std::pair(start, 86'340), {start + 86'340, 60}}) {
    const Outcome truth =
        run({build_path("tests/simulator/simulate_fleet"), server.url, "1000", std::to_string(from),
             "1", std::to_string(length), std::to_string(stall)});
    ASSERT_EQ(truth.status, 0) << truth;
    total += std::stoull(line_of(truth.out, "total"));
    active += std::stoull(line_of(truth.out, "active"));
    stalled_host = line_of(truth.out, "stalled_host");
  }

  const Json top = server.json({"top", "--idle", "--limit", "1"});
  EXPECT_EQ(top["hosts"].integer(), 1000);
  EXPECT_EQ(top["total"].text(), fmt::format("{}", total));
  std::int64_t exported = 0;
  const std::string folded = server.text({"export", "--no-idle"});
  for (const std::string_view line : split(trim(folded), '\n'))
    exported += std::stoll(std::string(line.substr(line.rfind(' '))));
  EXPECT_EQ(std::to_string(exported), fmt::format("{}", active));

  const Json outliers = server.json({"outliers"});
  const Json first = outliers["rare"].items().at(0)["waits"].items().at(0);
  EXPECT_THAT(first["frames"].texts(), Contains("reload_certificates"));
  EXPECT_EQ(first["host"].text(), stalled_host);
  EXPECT_EQ(first["ts"].integer(), stall * kSecond);
  EXPECT_THAT(first["waker"]["frames"].texts(), Contains("rotate_logs"));
  EXPECT_THAT(outliers["odd_hosts"].items(), IsEmpty());

  const Json releases = server.json({"diff", "--before", "release=1", "--after", "release=2"});
  EXPECT_EQ(releases["findings"].integer(), 1);
  const Json slower = releases["stacks"].items().at(0);
  EXPECT_THAT(slower["frames"].texts(), Contains("serialize_reply"));
  EXPECT_NEAR(slower["effect"].real() / slower["before"].real(), 0.05, 0.015);
  EXPECT_THAT(server.text({"diff", "--by", "group"}), HasSubstr("No stack differs"));
}

class FleetAnswers : public testing::Test {
 protected:
  // For each of eight hosts and twelve intervals.
  void send_all(const std::function<void(UploadBuilder&, int host, int minute)>& fill) {
    std::vector<std::future<bool>> sent;
    for (int i = 0; i < 96; ++i) {
      UploadBuilder upload("h" + std::to_string(i % 8), start + i / 8 * kMinute);
      upload.label("executable", "app")
          .running("main;work", (1000 + 10 * (i % 8) + i / 8 % 2) * kMillisecond);
      fill(upload, i % 8, i / 8);
      sent.push_back(std::async(std::launch::async,
                                [this, built = upload.build()] { return server.send(built); }));
    }
    for (auto& one : sent) EXPECT_TRUE(one.get());
  }

  const Nanos start = realtime_now() - 12 * kMinute - 30 * kSecond;
  StorePlace place{"duckdb"};
  RunningServer server{place};
};

TEST_F(FleetAnswers, FindNewStacksAndOddHosts) {
  send_all([](UploadBuilder& upload, int host, int minute) {
    if (minute >= 10) upload.running("main;retry", 10 * kMillisecond);
    if (minute == 11 && host == 0) upload.running("main;sampled_by_chance", kMillisecond);
    upload.running("main;collect", (host == 5 ? 700 : 20 + host) * kMillisecond);
  });
  const Json found = server.json({"outliers"});
  EXPECT_THAT(found["rare"].items(), IsEmpty());
  ASSERT_EQ(found["new"].items().size(), 1U);
  EXPECT_THAT(found["new"].items()[0]["frames"].texts(), ElementsAre("main", "retry"));
  EXPECT_EQ(found["new"].items()[0]["first_seen"].integer(), start + 10 * kMinute);
  ASSERT_EQ(found["odd_hosts"].items().size(), 1U);
  EXPECT_EQ(found["odd_hosts"].items()[0]["host"].text(), "h5");
  EXPECT_THAT(server.text({"outliers"}), HasSubstr("h5: 11.7 ms/s, against"));
}

TEST_F(FleetAnswers, ARareWaitOutranksLongerOnesThatAreRoutineOrAskedFor) {
  send_all([](UploadBuilder& upload, int host, int minute) {
    const auto id = 10 * static_cast<std::uint64_t>(minute);
    upload.stall("main;tick", {.id = id + 1, .dur = 5 * kSecond, .syscall = "read"});
    upload.stall("main;lock",
                 {.id = id + 2, .dur = (host == 3 && minute == 4 ? 2000 : 110) * kMillisecond});
    if (host == 1 && minute == 0)
      upload.stall("main;nap", {.id = 3, .dur = 9 * kSecond, .syscall = "clock_nanosleep"});
    if (minute == 0)
      upload.stall("main;console",
                   {.id = 4, .dur = 12 * kMinute, .ended = false, .syscall = "read"});
  });
  Words ranked;
  for (const Json& rare : server.json({"outliers"})["rare"].items())
    ranked.push_back(rare["frames"].texts().at(1));
  EXPECT_THAT(ranked, ElementsAre("lock", "nap"));
}

TEST_F(FleetAnswers, AStallThatFillsABriefWatchStillOutranksAHiccup) {
  UploadBuilder upload("h", start, 2 * kSecond);
  upload.running("main;work", kSecond)
      .stall("main;lock", {.id = 1, .dur = 1900 * kMillisecond})
      .stall("main;hiccup", {.id = 2, .dur = 110 * kMillisecond});
  ASSERT_TRUE(server.send(upload.build()));
  EXPECT_THAT(server.json({"outliers"})["rare"].items().at(0)["frames"].texts(), Contains("lock"));
}

TEST_F(FleetAnswers, DiffComparesPeriodsOfAnyLengthAndSaysWhenNoiseIsUnknown) {
  send_all([](UploadBuilder& upload, int host, int minute) {
    upload.running("main;parse", (minute >= 9 ? 150 + host : 100 + host + host % 2) * kMillisecond);
  });
  // Three intervals against the three before, and against the one that there is so much earlier.
  for (const Words& earlier : {Words{}, Words{"--earlier", "11m"}}) {
    const Json first =
        server.json(Words{"diff", "--since", "225s"} + earlier)["stacks"].items().at(0);
    EXPECT_THAT(first["frames"].texts(), Contains("parse"));
    EXPECT_NEAR(first["effect"].real() * 60, 49.5e6, 1);
    EXPECT_EQ(first["within_noise"].is_null() || first["within_noise"].truth(), false);
  }
  EXPECT_THAT(server.text({"diff", "--after", "host=h1"}), HasSubstr("the noise is unknown"));
  const Outcome nothing = server.dwell({"fleet", "diff"});
  EXPECT_EQ(nothing.status, 2);
  EXPECT_THAT(nothing.err, HasSubstr("--before release=1"));
  EXPECT_THAT(server.dwell({"fleet", "diff", "--after", "host=none"}).err,
              HasSubstr("no upload is in host=none"));
}

TEST(FleetNoise, AgreesWithTablesOfStudentsT) {
  for (const auto& [chance, freedom, t] : {std::tuple(0.05, 1.0, 12.706),
                                           {0.01, 2.0, 9.925},
                                           {0.001, 4.0, 8.610},
                                           {0.001, 10.0, 4.587},
                                           {0.001, 1000.0, 3.300}}) {
    EXPECT_NEAR(fleet::critical_t(chance, freedom), t, 0.05 * t) << freedom;
  }
}

TEST(FleetNoise, GroupsThatAreAlikeExceedItAsSeldomAsAsked) {
  std::mt19937 random(1);
  std::normal_distribution<double> rate(100, 15);
  for (const int hosts : {3, 30}) {
    int exceeded = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      std::vector<fleet::HostShare> shares;
      double difference = 0;
      for (int i = 0; i < hosts; ++i) {
        shares.insert(shares.end(), {{2 * rate(random), 2, 0, 0}, {0, 0, 5 * rate(random), 5}});
        difference += (shares.back().weight_after / 5 - shares.end()[-2].weight_before / 2) / hosts;
      }
      exceeded += std::abs(difference) > fleet::noise_between(shares, 0.05).value_or(0) ? 1 : 0;
    }
    EXPECT_NEAR(exceeded / 4000.0, 0.045, 0.02) << hosts;
  }
}

}  // namespace
}  // namespace dwell::test
