#include "analysis/timeline/pictures.h"

#include <bitset>

namespace dwell::timeline {
namespace {

constexpr std::size_t kColumnsPerSingle = 4;
// Only events that overlap, as block requests do, can outnumber the columns.
constexpr std::size_t kMostSinglesPerColumn = 2;
constexpr std::size_t kMostOutliers = 8;
constexpr std::size_t kFewestToCompare = 16;
constexpr Nanos kOutlierFactor = 8;

bool are_few(const Lane& lane, const Grid& grid) {
  const std::size_t most = grid.columns / kColumnsPerSingle;
  std::size_t count = 0;
  Lane::Buffer buffer;
  for (const Lane::Block& block : lane.blocks(grid.start, grid.end())) {
    if (block.end < grid.start) continue;
    for (const Item& item : lane.unpack(block, buffer)) {
      count += item.touches(grid.start, grid.end()) ? 1 : 0;
    }
    if (count > most) return false;
  }
  return true;
}

// `column` is that in which the item begins, or the first.
void spread(const Item& item, const Grid& grid, std::size_t column, std::vector<Digest>& columns) {
  do {
    const Nanos from = std::max(item.ts, grid.edge(column));
    columns[column].add(item, std::min(item.end(), grid.edge(column + 1)) - from);
  } while (++column < grid.columns && grid.edge(column) < item.end());
}

// Where longer events of the same shade are in view already, none stands out.
std::vector<Item> outliers_in(const Picture& picture) {
  std::bitset<kShades> shown;
  for (const Item& event : picture.events) shown.set(event.shade);
  std::vector<Item> longest;
  for (const Digest& column : picture.columns) {
    if (column.count == 0 || (!longest.empty() && longest.back().ts == column.longest.ts)) continue;
    longest.push_back(column.longest);
  }
  if (longest.size() < kFewestToCompare) return {};
  std::stable_sort(longest.begin(), longest.end(),
                   [](const Item& a, const Item& b) { return a.dur > b.dur; });
  const Nanos usual = longest[longest.size() / 2].dur;
  std::erase_if(longest, [&](const Item& item) {
    return item.dur <= kOutlierFactor * usual || shown.test(item.shade);
  });
  longest.resize(std::min(longest.size(), kMostOutliers));
  return longest;
}

}  // namespace

Picture picture_of(const Lane& lane, const Grid& grid, Singles singles) {
  Picture picture;
  if (singles == Singles::wide_or_few && are_few(lane, grid)) {
    lane.each(grid.start, grid.end(), [&](const Item& item) { picture.events.push_back(item); });
    return picture;
  }
  const std::size_t most = singles == Singles::none ? 0 : kMostSinglesPerColumn * grid.columns;
  std::size_t column = 0;
  const auto move_to = [&](Nanos ts) {
    picture.columns.resize(grid.columns);
    while (grid.edge(column + 1) <= ts) ++column;
  };
  Lane::Buffer buffer;
  for (const Lane::Block& block : lane.blocks(grid.start, grid.end())) {
    if (block.end < grid.start) continue;
    if (block.ts >= grid.start && block.end - block.ts < grid.step) {
      move_to(block.ts);
      if (block.end < grid.edge(column + 1)) {
        picture.columns[column].add(block.digest);
        continue;
      }
    }
    for (const Item& item : lane.unpack(block, buffer)) {
      if (!item.touches(grid.start, grid.end())) continue;
      if (item.dur >= grid.step && picture.events.size() < most) {
        picture.events.push_back(item);
      } else {
        move_to(item.ts);
        spread(item, grid, column, picture.columns);
      }
    }
  }
  if (singles != Singles::none) picture.outliers = outliers_in(picture);
  return picture;
}

}  // namespace dwell::timeline
