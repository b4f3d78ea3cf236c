// Lanes and their pictures, against plain loops over the same items.
#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "analysis/timeline/pictures.h"

namespace dwell::timeline {
namespace {

auto fields(const Item& item) {
  return std::tuple(item.ts, item.dur, item.value, item.other, item.shade, item.detail);
}

// Mostly end to end, with holes, overlaps, points and a few long ones.
std::vector<Item> random_items() {
  std::mt19937 random(7);
  std::vector<Item> items;
  Nanos ts = -50;
  for (int i = 0; i < 20'000; ++i) {
    const Nanos dur = random() % 2000 == 0 ? random() % 50'000 : random() % 20;
    items.push_back({ts, dur, static_cast<std::uint32_t>(random()),
                     static_cast<std::uint32_t>(random() % 3), static_cast<std::uint8_t>(i % 8),
                     static_cast<std::uint8_t>(i % 7)});
    ts += std::max<Nanos>(random() % 4 == 0 ? random() % 40 : dur, 1);
  }
  return items;
}

Lane lane_of(const std::vector<Item>& items) {
  Lane lane;
  for (const Item& item : items) lane.add(item);
  lane.finish();
  return lane;
}

TEST(Lane, GivesBackItsItemsInOrderHoweverTheyCame) {
  const std::vector<Item> items = random_items();
  std::vector<Item> shuffled = items;
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1));
  for (const Lane& lane : {lane_of(items), lane_of(shuffled)}) {
    EXPECT_TRUE(std::ranges::equal(lane.items(), items, {}, fields, fields));
  }
}

TEST(Lane, StepsThroughEveryItemBothWays) {
  std::vector<Item> items = random_items();
  items.resize(3 * Lane::kBlockItems + 1);
  const Lane lane = lane_of(items);
  for (std::size_t i = 1; i < items.size(); ++i) {
    ASSERT_EQ(fields(lane.after(items[i - 1]).value_or(Item{})), fields(items[i]));
    ASSERT_EQ(fields(lane.before(items[i]).value_or(Item{})), fields(items[i - 1]));
  }
  EXPECT_FALSE(lane.before(items.front()));
  EXPECT_FALSE(lane.after(items.back()));
}

TEST(Lane, ClampsAbsurdTimes) {
  const Lane lane = lane_of({{INT64_MIN, INT64_MAX}, {5, -3}, {INT64_MAX, INT64_MAX}});
  const std::vector<Item> items = lane.items();
  ASSERT_EQ(items.size(), 3U);
  EXPECT_EQ(items[0].end(), kLatest);
  EXPECT_EQ(items[1].dur, 0);
}

TEST(Picture, HoldsAllTimeOfEveryColumnAtAnyZoom) {
  const std::vector<Item> items = random_items();
  const Lane lane = lane_of(items);
  for (const Grid grid : {Grid{-100, 20'000, 30}, Grid{77'777, 3001, 40}, Grid{90'000, 7, 50}}) {
    const Picture picture = picture_of(lane, grid, Singles::wide);
    for (std::size_t column = 0; column < grid.columns; ++column) {
      const auto add_up = [&](const std::vector<Item>& some, std::array<double, kShades> ns) {
        for (const Item& item : some) {
          const Nanos part =
              std::min(item.end(), grid.edge(column + 1)) - std::max(item.ts, grid.edge(column));
          if (part > 0) ns.at(item.shade) += static_cast<double>(part);
        }
        return ns;
      };
      const Digest summed = picture.columns.empty() ? Digest{} : picture.columns[column];
      ASSERT_EQ(add_up(picture.events, summed.ns), add_up(items, {})) << grid.step << " " << column;
    }
  }
}

TEST(Picture, KeepsARareLongEventThatIsNarrowerThanAColumn) {
  std::vector<Item> items;
  for (Nanos ts = 0; ts < 1'000'000; ts += 100) items.push_back({ts, ts == 654'300 ? 95 : 3});
  const Picture picture = picture_of(lane_of(items), {0, 50'000, 20}, Singles::wide_or_few);
  EXPECT_TRUE(picture.events.empty());
  ASSERT_EQ(picture.outliers.size(), 1U);
  EXPECT_EQ(picture.outliers[0].ts, 654'300);
}

}  // namespace
}  // namespace dwell::timeline
