// The contract that both stores meet.
#include <fmt/core.h>

#include <future>

#include "base/ids.h"
#include "fleet/fixture.h"
#include "fleet/long_waits.h"
#include "fleet/top.h"

namespace dwell::test {
namespace {

using namespace fleet;

constexpr Nanos kDay = 24 * kHour;

Accepted accepted(const upload::Upload& upload) {
  return {upload::decode(upload::encode(upload)).id, upload.start, upload};
}

// Fails an insert once the sums are in, and a roll-up before its mark.
class FlakyShard final : public Shard {
 public:
  FlakyShard(std::unique_ptr<Shard> real, const bool& failing)
      : real_(std::move(real)), dialect_(real_->dialect()), failing_(failing) {
    dialect_.between_inserts = 0;  // A test makes too few for their number to matter.
  }
  const std::string& name() const override { return real_->name(); }
  const Dialect& dialect() const override { return dialect_; }
  bool exists() override { return real_->exists(); }
  void create(std::span<const TableDefinition> tables) override { real_->create(tables); }
  void remove_before(const TableDefinition& table, std::int64_t batch) override {
    real_->remove_before(table, batch);
  }

  void query(const std::string& sql, const std::function<void(AnswerRow&)>& visit) override {
    if (failing_ && sql.starts_with("INSERT INTO marks")) throw Error("interrupted");
    real_->query(sql, visit);
  }

  void insert(std::span<const UploadRows* const> uploads) override {
    if (!failing_) return real_->insert(uploads);
    UploadRows part = *uploads[0];
    part.receipts.clear();
    if (!dialect().transactional) real_->insert(std::array<const UploadRows*, 1>{&part});
    throw Error("interrupted");
  }

 private:
  std::unique_ptr<Shard> real_;
  Dialect dialect_;
  const bool& failing_;
};

class FleetStore : public OnBothStores {
 protected:
  std::unique_ptr<Cluster> open() {
    std::vector<std::unique_ptr<Shard>> shards;
    for (auto& shard : place.shards())
      shards.push_back(std::make_unique<FlakyShard>(std::move(shard), failing));
    auto cluster = std::make_unique<Cluster>(std::move(shards), [this] { return age; });
    cluster->check();
    return cluster;
  }

  bool add(const UploadBuilder& upload) { return store->add(accepted(upload.build())); }

  std::int64_t total(const Scope& scope = {}) {
    return static_cast<std::int64_t>(find_top(*store, scope, "", 10).total);
  }
  std::int64_t total_of(const Words& matches) {
    Scope scope;
    for (const std::string& match : matches) scope.matches.push_back(LabelMatch::parse(match));
    return total(scope);
  }

  void let_pass(Nanos time) {
    age += time;
    store->keep_up({});
  }

  std::int64_t rows_in_table(const std::string& table) {
    std::int64_t count = 0;
    store->query([&](auto&, auto&) { return "SELECT count(*) FROM " + table; },
                 [&](AnswerRow& row) { count += row.integer(); });
    return count;
  }

  const Nanos noon = realtime_now() / kHour * kHour - 5 * kHour;
  Nanos age = 0;
  bool failing = false;
  std::unique_ptr<Cluster> store = open();
};
DWELL_ON_BOTH_STORES(FleetStore);

TEST_P(FleetStore, SumsByStackWithHostsCountsAndPercentiles) {
  for (int host = 0; host < 6; ++host) {
    add(UploadBuilder("h" + std::to_string(host), noon)
            .label("release", host < 2 ? "1" : "2")
            .running("main;work", 100)
            .waits("main;lock", kMillisecond, 100)
            .waits("main;poll", kSecond, 50, true));
  }
  add(UploadBuilder("h0", noon + kMinute)
          .label("release", "1")
          .waits("main;lock", 220 * kMillisecond, 9));
  const Top top = find_top(*store, {}, "release", 10);
  EXPECT_EQ(static_cast<Nanos>(top.idle), 300 * kSecond);
  ASSERT_EQ(top.heaviest.size(), 2U);
  const Cost& lock = top.heaviest[0].cost;
  EXPECT_EQ(static_cast<Nanos>(lock.total), 2580 * kMillisecond);
  EXPECT_EQ(lock.hosts, 6);
  EXPECT_EQ(lock.count, 609);
  EXPECT_EQ(lock.longest, 220 * kMillisecond);
  EXPECT_THAT(lock.p99.value_or(0),
              testing::AllOf(testing::Ge(200 * kMillisecond), testing::Le(220 * kMillisecond)));
  EXPECT_EQ(top.heaviest[0].groups.at(0).first, upload::hash_of("1"));
  EXPECT_EQ(top.heaviest[0].groups.at(1).second.hosts, 4);
  EXPECT_EQ(top.heaviest[1].cost.count, std::nullopt);

  EXPECT_EQ(total({.min_wait = 100 * kMillisecond}), 1980 * kMillisecond);
  EXPECT_EQ(total({.states = {State::running}}), 600);
  EXPECT_EQ(total({.from = noon + 1}), 1980 * kMillisecond);
}

TEST_P(FleetStore, MatchesAnyLabelsAndKeepsTheirText) {
  const std::string odd = "'); DROP TABLE sums; --\\\t\n\"é";
  add(UploadBuilder("a", noon).label("team", odd).running(odd, 1));
  add(UploadBuilder("b", noon).label("team", "web").running("f", 10));
  add(UploadBuilder("c", noon).running("f", 100));
  EXPECT_EQ(total_of({"team=" + odd}), 1);
  EXPECT_EQ(total_of({"team=web", "team=" + odd}), 11);
  EXPECT_EQ(total_of({"team!=web"}), 101);
  EXPECT_EQ(total_of({"team="}), 100);
  EXPECT_EQ(total_of({"team!=", "host!=a"}), 10);
  EXPECT_EQ(total_of({"team=web", "host=c"}), 0);
  EXPECT_THAT(labels_in(*store, {}, 10).at(1).values, ElementsAre(odd, "web"));
}

TEST_P(FleetStore, SumsBeyond63BitsAreExact) {
  constexpr Nanos kHuge = 3'999'999'999'999'999'999;
  for (int minute = 0; minute < 5; ++minute)
    add(UploadBuilder("a", noon + minute * kMinute).running("f", kHuge));
  EXPECT_EQ(fmt::format("{}", find_top(*store, {}, "", 1).total), "19999999999999999995");
}

TEST_P(FleetStore, AnUploadCountsOnceHoweverItIsRepeated) {
  Accepted upload = accepted(UploadBuilder("a", noon).running("f", 7).build());
  failing = true;
  EXPECT_THROW(store->add(upload), Error);
  failing = false;
  EXPECT_EQ(total(), 0);

  // Two servers cannot share the embedded store.
  const std::unique_ptr<Cluster> second = GetParam() == "clickhouse" ? open() : nullptr;
  std::vector<std::future<bool>> tries(8);
  for (std::size_t i = 0; i < tries.size(); ++i) {
    tries[i] = std::async(std::launch::async,
                          [&, i] { return (second && i % 2 == 1 ? second : store)->add(upload); });
  }
  for (auto& one : tries) one.get();
  EXPECT_EQ(total(), 7);

  upload.upload.start += kHour;
  EXPECT_FALSE(store->add(upload));
  let_pass(3 * kDay);
  let_pass(2 * kHour);
  EXPECT_FALSE(store->add(upload));
  EXPECT_EQ(total(), 7);
}

TEST_P(FleetStore, RollsUpExactlyAndThenForgetsByAge) {
  for (int minute = 0; minute < 120; minute += 20) {
    add(UploadBuilder(minute % 40 == 0 ? "a" : "b", noon + minute * kMinute)
            .running("f", 1 << (minute / 20)));
  }
  add(UploadBuilder("a", noon).stall("main;lock", {.id = 1, .dur = kSecond}));
  const Scope middle{
      .from = noon + 30 * kMinute, .to = noon + 90 * kMinute, .states = {State::running}};
  const Scope hour_and_more{
      .from = noon + 30 * kMinute, .to = noon + 3 * kHour, .states = {State::running}};
  const auto observed = [&] {
    return watched_in(*store, {}).at(0).observed + watched_in(*store, {}).at(1).observed;
  };
  const auto expect_all = [&](Nanos running) {
    EXPECT_EQ(total(), running + kSecond);
    EXPECT_EQ(total({.min_wait = kSecond}), kSecond);
    EXPECT_EQ(total(middle), 4 + 8 + 16);
  };
  expect_all(63);
  const double before = observed();

  failing = true;
  EXPECT_THROW(let_pass(2 * kHour), Error);
  failing = false;
  expect_all(63);
  let_pass(0);
  expect_all(63);
  EXPECT_EQ(total(hour_and_more), 60);
  EXPECT_EQ(observed(), before);

  // From a spool, long after its hour was rolled up.
  add(UploadBuilder("b", noon + 10 * kMinute).running("f", 1000));
  expect_all(1063);
  let_pass(2 * kHour);
  expect_all(1063);

  let_pass(3 * kDay);
  let_pass(2 * kHour);
  EXPECT_EQ(rows_in_table("sums"), 0);
  EXPECT_EQ(total(), 1063 + kSecond);
  EXPECT_EQ(total(middle), 8 + 16 + 32);  // The second hour starts within it.

  let_pass(30 * kDay);
  EXPECT_EQ(total(), 0);
  const std::vector<Occurrence> kept = occurrences_in(*store, {}, 10);
  ASSERT_EQ(kept.size(), 1U);
  EXPECT_THAT(texts_of(*store, {kept[0].row.stack}).at(kept[0].row.stack), HasSubstr("lock"));

  let_pass(170 * kDay);
  for (const TableDefinition& table : all_tables()) {
    EXPECT_EQ(rows_in_table(std::string(table.name)) == 0, table.name != "marks") << table.name;
  }
  add(UploadBuilder("a", noon + kMinute).running("f", 5));
  EXPECT_EQ(labels_in(*store, {}, 10).at(0).values, Words{"a"});
}

TEST_P(FleetStore, AnHourIsWatchedForAsLongAsItsIntervalsWere) {
  for (int minute = 0; minute < 6; ++minute) {
    upload::Upload upload = UploadBuilder("a", noon + minute * kMinute)
                                .label("release", minute < 2 ? "1" : "2")
                                .running("f", 1)
                                .build();
    upload.series.push_back(upload.series[0]);
    upload.series[1].labels["executable"] = "other";
    store->add(accepted(upload));
  }
  for (const Nanos time : {Nanos{0}, 2 * kHour}) {
    let_pass(time);
    EXPECT_EQ(watched_in(*store, {}).at(0).observed, 6 * kMinute);
    EXPECT_EQ(watched_in(*store, {.matches = {{"release", "2"}}}).at(0).observed, 4 * kMinute);
  }
}

TEST_P(FleetStore, EveryHourlyTableGivesWhatTheIntervalsGave) {
  for (int i = 0; i < 12; ++i) {
    add(UploadBuilder("h" + std::to_string(i % 3), noon + i * kMinute)
            .label("release", std::to_string(i % 2))
            .running("f", 1 << i)
            .running("huge", (i + 1) * kDay)
            .waits("lock", kMillisecond << i, 3));
  }
  const auto answers = [&] {
    Words all;
    for (const Scope& scope : {Scope{}, Scope{.matches = {{"host", "h1", true}}},
                               Scope{.matches = {{"release", "1"}}, .min_wait = kSecond}}) {
      for (const Breakdown& breakdown :
           {Breakdown{}, Breakdown{.label = "release", .by_bucket = true},
            Breakdown{.label = "host"}, Breakdown{.hosts = true},
            Breakdown{.by_host = true, .one_stack = true}}) {
        for (const Total& one : totals_of(*store, scope, breakdown)) {
          all.push_back(fmt::format("{} {} {} {} {} {} {} {}", raw(one.key.stack), raw(one.group),
                                    raw(one.host), one.bucket, one.weight, one.waits, one.longest,
                                    one.hosts));
        }
      }
    }
    return all;
  };
  const Words before = answers();
  EXPECT_GT(before.size(), 60U);
  let_pass(2 * kHour);
  EXPECT_LT(rows_in_table("hourly_stacks"), rows_in_table("hourly_sums"));
  EXPECT_EQ(answers(), before);
}

TEST_P(FleetStore, AWaitThatIsReportedAgainIsThereOnceWithItsFlight) {
  add(UploadBuilder("a", noon + kMinute)
          .stall("main;lock", {.id = 9,
                               .ts = noon,
                               .dur = 70 * kSecond,
                               .thread = "t",
                               .waker_kind = WakerKind::disk}));
  add(UploadBuilder("a", noon).stall("main;lock", {.id = 9, .dur = kMinute, .ended = false}));
  add(UploadBuilder("b", noon).stall("main;lock", {.id = 9, .dur = kSecond}));
  const std::string bytes("\0\xff\n\\", 4);
  store->add(accepted({.labels = {{"host", "a"}}, .start = noon, .flights = {{9, bytes}}}));

  const std::vector<Occurrence> waits = occurrences_in(*store, {}, 10);
  ASSERT_EQ(waits.size(), 2U);
  EXPECT_EQ(std::tuple(waits[0].row.dur, waits[0].row.ended, waits[0].has_flight),
            std::tuple(70 * kSecond, 1, true));
  EXPECT_FALSE(waits[1].has_flight);
  EXPECT_EQ(flight_of(*store, waits[0].row.id), bytes);
  const Stalls stalls = stalls_in(*store, {}).at(0);
  EXPECT_EQ(std::tuple(stalls.count, stalls.hosts, stalls.like_longest), std::tuple(2, 2, 1));
  EXPECT_EQ(occurrences_in(*store, {.from = noon + 65 * kSecond}, 10).size(), 1U);
}

TEST_P(FleetStore, RefusesANewerSchema) {
  store.reset();
  add_mark(*place.shards()[0], Mark::version, kSchemaVersion + 1, 0, 0);
  const Outcome outcome = run_dwell(Words{"server", "--listen", "0"} + place.server_options());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("has schema version 2"));
}

}  // namespace
}  // namespace dwell::test
