// The Latency view's figures, and the stacks behind a band.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/latency_band.h"
#include "analysis/latency_map.h"
#include "traces/trace.h"
#include "web/client.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kTrace = R"(
    0 thread 7 | 0 run 7
    100 enter 7 read | 110 exit 7 0 stack=main;quick
    200 enter 7 fsync | 220 block 7 state=iowait stack=main;save;io_schedule_[k]
    690 request vda flush 0 dur=460 by=7 | 700 irq virtio0 dur=5 cpu=1
    700 wake 7 kind=disk | 750 run 7 | 800 exit 7 0 stack=main;save
    1000 end)";

TEST(UiLatency, WeighsSampledWaitsAndPlacesEachInItsCell) {
  const RunningUi ui(RecordingBuilder()
                         .wait(7, 0, 10, "main;spin", {.weight = 990})
                         .wait(8, 1500, 200, "main;save", {.state = State::iowait}));
  const std::string body =
      ui.api("latency", {{"columns", "2"}, {"rows", "2"}, {"to", "2000"}}).body;
  EXPECT_THAT(body,
              HasSubstr(R"("all":{"name":"all","count":100.0,"least":10,"mean":12,"most":200,)"
                        R"("percentiles":[10,10,10,200]})"));
  EXPECT_THAT(body, HasSubstr(R"("cells":[[0,0,99.0,0,10,0],[1,1,1.0,1500,200,1]])"));
  EXPECT_THAT(body, HasSubstr(R"("outliers":[{"ts":1500,"dur":200,"source":1,"function":"save")"));
  EXPECT_THAT(body, HasSubstr(R"({"name":"iowait","thread_id":1})"));
  for (const FormFields& filter : std::vector<FormFields>{{{"threads", "1"}},
                                                          {{"states", "iowait"}},
                                                          {{"name", "iowait"}},
                                                          {{"min_wait", "11"}},
                                                          {{"from", "1699"}}}) {
    EXPECT_THAT(ui.api("latency", filter).body, HasSubstr(R"("all","count":1.0,"least":200)"))
        << filter.begin()->first;
  }
  EXPECT_THAT(ui.api("latency", {{"most", "50"}}).body, HasSubstr(R"("outliers":[{"ts":0,)"));
  EXPECT_THAT(ui.api("latency", {{"name", "none"}}).body, HasSubstr(R"("cells":[],"edges":[])"));
  EXPECT_THAT(ui.api("latency", {{"of", "syscalls"}}).body, HasSubstr("--trace"));
}

TEST(UiLatency, SaysWhereEachKindOfEventIs) {
  const RunningUi ui(traced(kTrace));
  const auto expect = [&](const FormFields& of, const std::string& event,
                          const std::string& place) {
    const std::string body = ui.api("latency", of).body;
    EXPECT_THAT(body, HasSubstr(R"("outliers":[{)" + event));
    EXPECT_THAT(body, HasSubstr(place));
  };
  expect({{"of", "waits"}}, R"("ts":220,"dur":530)", R"({"name":"iowait","thread_id":1})");
  expect({{"of", "runqueue"}}, R"("ts":700,"dur":50)", R"({"name":"runnable","thread_id":1})");
  expect({{"of", "syscalls"}}, R"("ts":200,"dur":600)", R"({"name":"fsync","thread_id":1})");
  expect({{"of", "irqs"}}, R"("ts":695,"dur":5)", R"({"name":"virtio0","cpu":1})");
  expect({{"of", "block"}}, R"("ts":230,"dur":460)", R"("thread_id":1,"device":"vda"})");
  expect({{"query", "SELECT ts, dur, cpu FROM idle_gaps WHERE ts = 220"}}, R"("ts":220,"dur":530)",
         R"({"name":"","cpu":0})");
  EXPECT_THAT(ui.api("latency", {{"query", "SELECT ts FROM spans"}}).body,
              HasSubstr("no column dur"));
}

TEST(LatencyMap, KeepsOneOutlierAmongManyAndAgreesWithExactFigures) {
  const ScratchDir folder;
  const Recording recording(RecordingBuilder().write(folder / "r.dwell"));
  apply_selection(recording, {});
  const LatencyOptions options{
      .kind = LatencyKind::query,
      .query =
          "SELECT range AS ts, if(ts = 12345, 4e18, hash(ts) % 3000 * (hash(-ts) % 3000)) AS dur "
          "FROM range(100000)"};
  const Latencies exact = measure_latencies(recording, {}, options);
  recording.query("DROP TABLE given_rows");
  const LatencyEvents events = load_latency_events(recording, options);
  const LatencyMap map =
      map_latencies(events, {.to = 100'000, .columns = 10, .rows = 50, .outliers = 3});

  EXPECT_EQ(map.all.count, 100'000);
  EXPECT_EQ(map.all.least, exact.all.least);
  for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
    EXPECT_GE(map.all.percentiles.at(i), exact.all.percentiles.at(i));
    EXPECT_LT(map.all.percentiles.at(i) * 100, exact.all.percentiles.at(i) * 101);
  }
  ASSERT_EQ(map.outliers.size(), 3U);
  EXPECT_EQ(map.outliers[0]->ts, 12345);
  const std::size_t rows = map.edges.size() - 1;
  ASSERT_LE(rows, 50U);
  EXPECT_EQ(map.cells.at(2 * rows - 1).longest, map.outliers[0]);
  for (std::size_t row = 0; row < rows; ++row) {
    const Result count = recording.query(
        "SELECT count(*) FROM given_rows WHERE ts < 10000 AND dur >= $1 AND dur < $2",
        {map.edges[row], map.edges[row + 1]});
    EXPECT_EQ(map.cells[row].count, count.real(0, 0)) << row;
  }
}

std::string stacks_of(const LatencyBand& band, const Selection& selection = {}) {
  const ScratchDir folder;
  const Recording recording(traced(kTrace).write(folder / "r.dwell"));
  apply_selection(recording, {});
  select_latency_band(recording, selection, band);
  const Result rows = recording.query(
      "SELECT string_agg(concat_ws(' ', frames[-1], state, weight), ' | ' ORDER BY weight) "
      "FROM samples JOIN stacks USING (stack_id)");
  return std::string(rows.text(0, 0));
}

TEST(LatencyBand, HoldsTheTimeOfItsEventsAndNoOther) {
  using enum LatencyKind;
  const std::string wait = "io_schedule_[k] runnable 50 | io_schedule_[k] iowait 480";
  EXPECT_EQ(stacks_of({.kind = waits, .least = 530, .most = 530}), wait);
  EXPECT_EQ(stacks_of({.kind = waits, .least = 0, .most = 529}), "");
  EXPECT_EQ(stacks_of({.kind = waits, .most = 999}, {.to = 221}), wait);
  EXPECT_EQ(stacks_of({.kind = waits, .most = 999}, {.to = 220}), "");
  EXPECT_EQ(stacks_of({.kind = runqueue, .most = 60}), "io_schedule_[k] runnable 50");
  EXPECT_EQ(stacks_of({.kind = syscalls, .least = 11, .most = 999}),
            "io_schedule_[k] runnable 50 | save running 70 | io_schedule_[k] iowait 480");
  EXPECT_EQ(stacks_of({.kind = syscalls, .name = "read", .most = 999}), "quick running 10");
  EXPECT_EQ(stacks_of({.kind = block, .most = 999}), "io_schedule_[k] iowait 460");
  EXPECT_EQ(
      stacks_of({.kind = query, .query = "SELECT 7 AS tid, 600 AS ts, 50 AS dur", .most = 50}),
      "io_schedule_[k] iowait 50");
  EXPECT_THROW(stacks_of({.kind = irqs, .most = 999}), Error);
}

}  // namespace
}  // namespace dwell::test
