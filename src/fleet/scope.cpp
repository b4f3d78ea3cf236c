#include "fleet/scope.h"

#include <fmt/core.h>

#include <map>

#include "base/ids.h"
#include "fleet/store/intake.h"
#include "upload/buckets.h"

namespace dwell::fleet {
namespace {

using upload::hash_of;

std::string has_label(const std::string& key, const std::string& value) {
  if (key == upload::kHostLabel) return fmt::format("host = {}", raw(hash_of(value)));
  const std::string named =
      fmt::format("SELECT series FROM labels WHERE name = {}", raw(hash_of(key)));
  if (value.empty()) return fmt::format("series NOT IN ({})", named);
  return fmt::format("series IN ({} AND content = {})", named, raw(hash_of(value)));
}

std::string condition_of(const Matches& matches) {
  std::string all = "1 = 1";
  std::map<std::string, std::string> alternatives;
  for (const auto& [key, value, negated] : matches) {
    if (negated) {
      all += fmt::format(" AND NOT ({})", has_label(key, value));
    } else {
      std::string& any = alternatives[key];
      any += (any.empty() ? "" : " OR ") + has_label(key, value);
    }
  }
  for (const auto& [key, any] : alternatives) all += fmt::format(" AND ({})", any);
  return all;
}

// Nothing reaches a shard before it has begun, but the shard's clock may be behind the server's.
std::string labels_and_arrival(const Scope& scope) {
  return fmt::format(
      "batch >= {} AND {} AND {}{}", scope.from / kHour - 24, condition_of(scope.matches),
      condition_of(scope.also),
      scope.unless.empty() ? "" : fmt::format(" AND NOT ({})", condition_of(scope.unless)));
}

std::string stacks_and_states(const Scope& scope) {
  std::string states;
  for (const State state : scope.states)
    states += fmt::format("{}{}", states.empty() ? "" : ", ", raw(state));
  return (states.empty() ? "" : fmt::format(" AND state IN ({})", states)) +
         (scope.stacks.empty() ? "" : fmt::format(" AND stack IN ({})", list_of(scope.stacks)));
}

std::string_view smallest_table(const Scope& scope, Grain grain) {
  if (!grain.stacks && scope.stacks.empty()) return "hosts";
  for (const Matches* matches : {&scope.matches, &scope.also, &scope.unless}) {
    for (const LabelMatch& match : *matches) grain.hosts |= match.key == upload::kHostLabel;
  }
  return grain.hosts ? "sums" : "stacks";
}

}  // namespace

LabelMatch LabelMatch::parse(std::string_view text) {
  const std::size_t sign = text.find('=');
  const bool negated = sign != std::string_view::npos && sign > 0 && text[sign - 1] == '!';
  if (sign == std::string_view::npos || sign == (negated ? 1U : 0U)) {
    throw UsageError(fmt::format("'{}' is not KEY=VALUE", text), "release=2.4, or host!=db7");
  }
  return {std::string(text.substr(0, sign - (negated ? 1 : 0))), std::string(text.substr(sign + 1)),
          negated};
}

std::string LabelMatch::text() const { return key + (negated ? "!=" : "=") + value; }

std::string list_of(std::span<const Hash> hashes) {
  std::string text;
  for (const Hash hash : hashes) text += fmt::format("{}{}", text.empty() ? "" : ", ", raw(hash));
  return text;
}

std::string rows_in(const Scope& scope, std::string_view table, std::string_view columns,
                    const Shard& shard, const ShardState& state, Grain grain) {
  std::string common = fmt::format("start >= {} AND start < {} AND {}", scope.from, scope.to,
                                   labels_and_arrival(scope));
  if (scope.event) common += fmt::format(" AND event = {}", raw(*scope.event));
  if (table == "sums") {
    common += stacks_and_states(scope);
    if (!scope.idle) common += " AND for_work = 0";
    if (scope.min_wait > 0)
      common += fmt::format(" AND bucket >= {}", upload::bucket_of(scope.min_wait));
  }
  // The whole hours of a batch that is rolled up come from the hourly table, and the rest, as long
  // as it is kept, from its intervals.
  const Nanos first_hour = (scope.from + kHour - 1) / kHour * kHour;
  const Nanos end_of_hours = scope.to / kHour * kHour;
  // Each is a query of its own, since neither database skips rows by a condition with OR.
  const auto intervals = [&](std::int64_t batch, std::int64_t end_batch, Nanos from, Nanos to) {
    // A second attempt at an upload may be in the next batch, with slightly other times.
    const auto within = [&](int batches, Nanos time) {
      return fmt::format("batch >= {} AND batch < {} AND start >= {} AND start < {}",
                         batch - batches, end_batch + batches, from - time, to + time);
    };
    return fmt::format("SELECT {} FROM {} WHERE {} AND {} AND {}", columns, table, common,
                       within(0, 0), is_counted(shard, within(1, 2 * kLongestInsert)));
  };
  std::string rows = intervals(state.first_unrolled, kEndOfTime / kHour, scope.from, scope.to);
  if (state.first_unrolled == 0) return "(" + rows + ")";
  const Nanos end_of_head = std::min(first_hour, scope.to);
  for (const auto& [from, to] :
       {std::pair(scope.from, end_of_head), {std::max(end_of_hours, end_of_head), scope.to}}) {
    if (from < to && from < kEndOfTime - kHour)
      rows += " UNION ALL " + intervals(state.first_whole, state.first_unrolled, from, to);
  }
  return fmt::format(
      "({} UNION ALL SELECT {} FROM hourly_{} WHERE {} AND (batch < {} OR (start >= {} AND start < "
      "{})) "
      "AND attempt IN (SELECT min(attempt) FROM marks WHERE kind = {} AND batch < {} GROUP BY "
      "batch))",
      rows, columns, table == "sums" ? smallest_table(scope, grain) : table, common,
      state.first_whole, first_hour, end_of_hours, raw(Mark::rolled_up), state.first_unrolled);
}

std::string is_long_wait_in(const Scope& scope) {
  return fmt::format("ts < {} AND ts + dur >= {} AND dur >= {} AND {}{}", scope.to, scope.from,
                     scope.min_wait, labels_and_arrival(scope), stacks_and_states(scope));
}

}  // namespace dwell::fleet
