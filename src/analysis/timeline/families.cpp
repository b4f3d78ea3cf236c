#include "analysis/timeline/families.h"

#include <fmt/core.h>

#include <queue>
#include <utility>

#include "store/each_row.h"

namespace dwell::timeline {
namespace {

using Lanes = std::unordered_map<std::uint32_t, Lane>;

std::uint32_t narrow(std::int64_t number) {
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(number, 0, std::numeric_limits<std::uint32_t>::max()));
}

// The cells of a row after its id, ts and dur.
struct Cells {
  const Result& rows;
  std::size_t row;

  std::uint32_t number(std::size_t i) const { return narrow(rows.integer(row, 3 + i)); }
  std::uint8_t code(std::size_t i) const { return static_cast<std::uint8_t>(number(i)); }
  std::string_view text(std::size_t i) const { return rows.text(row, 3 + i); }
};

class Reader {
 public:
  Reader(const LaneSource& source, std::span<const std::uint32_t> ids)
      : source_(source), is_small_(!ids.empty() && ids.size() * 50 < source.layout.threads.size()) {
    for (const std::uint32_t id : ids) ids_ += (ids_.empty() ? "" : ",") + std::to_string(id);
  }

  Lanes spans() {
    return read(
        "SELECT thread_id AS id, ts, dur, enum_code(state), cpu, "
        "enum_code(waker_kind) + 1, waker_thread_id + 1::BIGINT FROM span_rows",
        fill_state);
  }

  // As the view `samples` divides them.
  Lanes waits() {
    return read(fmt::format(R"(
        WITH cut AS (
          SELECT *, greatest(dur - coalesce(runqueue_ns, 0), 0) AS woken,
                    least(woken + throttled_ns, dur) AS released FROM wait_rows)
        FROM (SELECT thread_id AS id, ts, woken AS dur, {}, 0,
                     list_position(['thread', 'timer', 'disk', 'network', 'irq'], waker_kind),
                     waker_thread_id + 1::BIGINT FROM cut
              UNION ALL SELECT thread_id, ts + woken, released - woken, 2, 0, 0, 0 FROM cut
              UNION ALL SELECT thread_id, ts + released, dur - released, 1, 0, 0, 0 FROM cut)
        WHERE dur > 0)",
                            kStateCode),
                fill_state);
  }

  Lanes calls() {
    std::vector<std::uint32_t> names(1 << 16);
    const Result rows = source_.recording.query("SELECT name_id, name FROM syscall_names");
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      names[narrow(rows.integer(row, 0)) % names.size()] = source_.names.id_of(rows.text(row, 1));
    }
    return read(
        "SELECT thread_id AS id, ts, dur, name_id, rowid, ret "
        "FROM recording.main.syscall_rows",
        [&](const Cells& cells, Item& item) {
          constexpr std::int64_t kLastErrno = 4095;
          const std::int64_t result = cells.rows.integer(cells.row, 5);
          item.value = names[cells.number(0) % names.size()];
          item.other = cells.number(1);
          item.shade = result < 0 && result >= -kLastErrno ? 1 : 0;
        });
  }

  // The other rows of wall time are totals, which have no place in time.
  Lanes samples() {
    return read(fmt::format("SELECT thread_id AS id, ts, 0, {}, rowid "
                            "FROM recording.main.sample_rows "
                            "WHERE event <> 'wall' OR state = 'running'",
                            kStateCode),
                [](const Cells& cells, Item& item) {
                  item.shade = cells.code(0);
                  item.other = cells.number(1);
                });
  }

  Lanes hits(std::string_view owner) {
    return read(fmt::format("SELECT {0} AS id, ts, 0, subsystem || ':' || name, hit.rowid "
                            "FROM recording.main.event_rows hit JOIN event_names USING (name_id) "
                            "WHERE {0} IS NOT NULL",
                            owner),
                [&](const Cells& cells, Item& item) {
                  item.value = source_.names.id_of(cells.text(0));
                  item.other = cells.number(1);
                });
  }

  Lanes turns() {
    Lanes lanes =
        read("SELECT cpu AS id, ts, dur, thread_id FROM span_rows WHERE state = 'running'",
             [](const Cells& cells, Item& item) { item.value = cells.number(0); });
    Lanes idle = read("SELECT cpu AS id, ts, dur, rowid FROM recording.main.idle_rows",
                      [](const Cells& cells, Item& item) {
                        item.shade = raw(Turn::idle);
                        item.other = cells.number(0);
                      });
    for (const auto& entry : idle) lanes[entry.first];
    for (auto& [cpu, lane] : lanes) {
      std::vector<Item> items = std::exchange(lane, {}).items();
      const std::vector<Item> gaps = std::exchange(idle[cpu], {}).items();
      const auto middle = items.insert(items.end(), gaps.begin(), gaps.end());
      std::inplace_merge(items.begin(), middle, items.end(),
                         [](const Item& a, const Item& b) { return a.precedes(b); });
      Nanos reached = 0;
      for (const Item& item : items) {
        fill_hole(lane, cpu, reached, item.ts);
        lane.add(item);
        reached = std::max(reached, item.end());
      }
      fill_hole(lane, cpu, reached, source_.layout.duration);
      lane.finish();
    }
    return lanes;
  }

  Lanes irqs() {
    return read("SELECT cpu AS id, ts, dur, (kind = 'soft')::UTINYINT, name FROM irqs",
                [&](const Cells& cells, Item& item) {
                  item.shade = cells.code(0);
                  item.value = source_.names.id_of(cells.text(1));
                });
  }

  Lanes busy() {
    return read("SELECT 0 AS id, ts, dur, busy_cpus FROM cpu_busy",
                [](const Cells& cells, Item& item) { item.value = cells.number(0); });
  }

  Lanes requests() {
    const std::vector<DeviceTrack>& devices = source_.layout.devices;
    Lanes lanes;
    scan("SELECT device, ts, dur, op, bytes, rowid FROM recording.main.block_rows",
         [&](const Cells& cells, Item& item) {
           const auto* op = std::find(kOperations.begin(), kOperations.end() - 1, cells.text(0));
           item.shade = static_cast<std::uint8_t>(op - kOperations.begin());
           item.value = cells.number(1);
           item.other = cells.number(2);
           const auto device = std::ranges::lower_bound(devices, cells.rows.text(cells.row, 0), {},
                                                        &DeviceTrack::name);
           lanes[narrow(device - devices.begin())].add(item);
         });
    for (auto& entry : lanes) entry.second.finish();
    return lanes;
  }

 private:
  static constexpr std::string_view kStateCode =
      "coalesce(list_position(['running', 'runnable', 'throttled', 'sleeping', 'blocked', "
      "'iowait', 'stopped'], state) - 1, 7)";

  static void fill_state(const Cells& cells, Item& item) {
    item.shade = cells.code(0);
    item.value = cells.number(1);
    item.detail = cells.code(2);
    item.other = cells.number(3);
  }

  // What is neither a recorded thread's nor idle is some other task's, unless events were lost.
  void fill_hole(Lane& turns, std::uint32_t cpu, Nanos from, Nanos to) const {
    if (to <= from) return;
    Nanos lost = to;
    source_.layout.gaps.each(from, to, [&](const Item& gap) {
      if (gap.value == cpu) lost = std::clamp(gap.ts, from, lost);
    });
    if (lost > from) turns.add({.ts = from, .dur = lost - from, .shade = raw(Turn::other)});
    if (to > lost) turns.add({.ts = lost, .dur = to - lost, .shade = raw(Turn::unknown)});
  }

  template <class Take>
  void scan(const std::string& query, const Take& take) {
    const auto on_row = [&](const Result& rows, std::size_t row) {
      if (row == 0) source_.between_pieces();
      Item item{.ts = rows.integer(row, 1), .dur = rows.integer(row, 2)};
      take(Cells{rows, row}, item);
    };
    if (!is_small_) return for_each_row(source_.recording, query, on_row);
    const Result rows = source_.recording.query(query);
    for (std::size_t row = 0, count = rows.rows(); row < count; ++row) on_row(rows, row);
  }

  // The writer stores a row when it ends, so nearly all of a lane's arrive in order.
  template <class Fill>
  Lanes read(const std::string& query, const Fill& fill) {
    Lanes lanes;
    scan(ids_.empty()
             ? query
             : fmt::format("FROM ({}) WHERE id IN (SELECT unnest([{}]::UINTEGER[]))", query, ids_),
         [&](const Cells& cells, Item& item) {
           fill(cells, item);
           lanes[narrow(cells.rows.integer(cells.row, 0))].add(item);
         });
    for (auto& entry : lanes) entry.second.finish();
    return lanes;
  }

  const LaneSource& source_;
  bool is_small_;  // Then its rows are held rather than streamed, which takes half the time.
  std::string ids_;
};

// At each moment, the sum of the heights of the items that last.
template <class Height>
Lane stacked(const Lane& items, Nanos duration, const Height& height_of) {
  using Ending = std::pair<Nanos, std::int64_t>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  Lane curve;
  Nanos since = 0;
  std::int64_t level = 0;
  const auto change = [&](Nanos ts, std::int64_t by) {
    if (ts > since) curve.add({since, ts - since, narrow(level)});
    since = std::max(since, ts);
    level += by;
  };
  const auto end_until = [&](Nanos ts) {
    for (; !endings.empty() && endings.top().first <= ts; endings.pop()) {
      change(endings.top().first, -endings.top().second);
    }
  };
  items.each(-kLatest, kLatest, [&](const Item& item) {
    end_until(item.ts);
    change(item.ts, height_of(item));
    endings.emplace(item.end(), height_of(item));
  });
  end_until(kLatest);
  change(duration, 0);
  curve.finish();
  return curve;
}

std::map<LaneKey, Lane> device_lanes(const LaneSource& source) {
  const auto one = [](const Item&) -> std::int64_t { return 1; };
  const auto kilobytes_per_second = [](const Item& request) -> std::int64_t {
    const bool moves_data =
        kOperations.at(request.shade) == "read" || kOperations.at(request.shade) == "write";
    return moves_data ? narrow(request.value * kMillisecond / std::max<Nanos>(request.dur, 1)) : 0;
  };
  std::map<LaneKey, Lane> lanes;
  for (auto& [id, lane] : Reader(source, {}).requests()) {
    lanes[{Family::depth, id}] = stacked(lane, source.layout.duration, one);
    lanes[{Family::throughput, id}] = stacked(lane, source.layout.duration, kilobytes_per_second);
    lanes[{Family::requests, id}] = std::move(lane);
  }
  return lanes;
}

Lanes read_family(Reader reader, Family family, bool traced) {
  switch (family) {
    case Family::states: return traced ? reader.spans() : reader.waits();
    case Family::calls: return reader.calls();
    case Family::samples: return reader.samples();
    case Family::thread_hits: return reader.hits("thread_id");
    case Family::turns: return reader.turns();
    case Family::irqs: return reader.irqs();
    case Family::cpu_hits: return reader.hits("cpu");
    default: return reader.busy();
  }
}

}  // namespace

std::uint32_t NameTable::id_of(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const auto id = static_cast<std::uint32_t>(names_.size());
  ids_.emplace(names_.emplace_back(name), id);
  return id;
}

std::string_view NameTable::text(std::uint32_t id) const {
  const std::lock_guard lock(mutex_);
  return names_.at(id);
}

std::map<LaneKey, Lane> read_lanes(const LaneSource& source, Family family,
                                   std::span<const std::uint32_t> ids) {
  if (is_of_device(family)) return device_lanes(source);
  std::map<LaneKey, Lane> lanes;
  for (auto& [id, lane] : read_family(Reader(source, ids), family, source.layout.traced)) {
    lanes[{family, id}] = std::move(lane);
  }
  return lanes;
}

}  // namespace dwell::timeline
