#include "fleet/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "web/fleet/answer.h"

namespace dwell::fleet {
namespace {

struct Side {
  Scope scope;
  std::string title;
};

std::string title_of(const Matches& matches) {
  std::string text;
  for (const LabelMatch& match : matches) text += (text.empty() ? "" : " ") + match.text();
  return text;
}

// The value that was there first is taken for the earlier, or else the one that sorts first.
std::pair<Matches, Matches> both_values_of(const Question& question, const std::string& key) {
  std::map<Hash, Nanos> firsts;
  for (const Watched& host : watched_in(question.store, question.scope, key)) {
    if (host.group == Hash{}) continue;
    Nanos& first = firsts.try_emplace(host.group, host.first).first->second;
    first = std::min(first, host.first);
  }
  if (firsts.size() != 2) {
    throw UsageError(
        fmt::format("the label {} has {} value{} in the selection, not two", key, firsts.size(),
                    firsts.size() == 1 ? "" : "s"),
        fmt::format("--before {0}=OLD --after {0}=NEW; dwell fleet labels lists them", key));
  }
  std::pair<Hash, Nanos> earlier = *firsts.begin(), later = *firsts.rbegin();
  std::map<Hash, std::string> texts = texts_of(question.store, {earlier.first, later.first});
  const bool together = std::abs(earlier.second - later.second) < kHour;
  if (together ? strverscmp(texts[earlier.first].c_str(), texts[later.first].c_str()) > 0
               : earlier.second > later.second) {
    std::swap(earlier, later);
  }
  return {{{key, texts[earlier.first]}}, {{key, texts[later.first]}}};
}

std::pair<Side, Side> sides_of(const Question& question) {
  const RequestParameters& given = question.parameters;
  Side before{question.scope}, after{question.scope};
  Matches &earlier = before.scope.also, &later = after.scope.also;
  earlier = question.matches("before");
  later = question.matches("after");
  if (const auto key = given.text("by")) {
    if (!earlier.empty() || !later.empty())
      throw UsageError("by chooses both sides", "leave out before and after");
    std::tie(earlier, later) = both_values_of(question, valid_utf8(*key));
  }
  const bool by_labels = !earlier.empty() || !later.empty();
  const Nanos end = std::min(question.scope.to, realtime_now());
  const std::optional<Nanos> shift = given.time("earlier");
  if (shift || !by_labels) {
    if (question.scope.from == 0) {
      throw UsageError(
          shift ? "only a period with a beginning can be moved" : "nothing says what to compare",
          "--before release=1 --after release=2\n--by release\n"
          "--since 1h, for the hour before; with --earlier 1d, for that hour yesterday");
    }
    const Nanos by = shift.value_or(end - question.scope.from);
    if (by <= 0) throw UsageError("the earlier period must lie before the later one");
    before.scope.from = std::max<Nanos>(question.scope.from - by, 0);
    before.scope.to = std::max<Nanos>(std::min(end - by, question.scope.from), 0);
    before.title = earlier.empty() ? "the earlier period" : title_of(earlier);
    after.title = later.empty() ? "the later period" : title_of(later);
    return {before, after};
  }
  if (earlier.empty()) before.scope.unless = later;
  if (later.empty()) after.scope.unless = earlier;
  before.title = earlier.empty() ? "the rest" : title_of(earlier);
  after.title = later.empty() ? "the rest" : title_of(later);
  return {before, after};
}

void add_change(JsonWriter& json, const RateChange& change) {
  json.field("before", change.before).field("after", change.after).field("effect", change.effect());
  json.field("noise", change.noise).key("within_noise");
  change.noise ? json.value(!change.is_finding()) : json.null();
}

std::string diff(Question& question) {
  auto [earlier, later] = sides_of(question);
  const Subject after(question, later.scope);
  earlier.scope.event = after.scope.event;
  const Subject before(question, earlier.scope);
  for (const auto& [subject, side] : {std::pair(&after, &later), {&before, &earlier}}) {
    if (!subject->watched.empty()) continue;
    throw HttpError(422, "there is nothing to compare: no upload is in " + side->title,
                    "dwell fleet labels shows what there is");
  }
  const FleetDiff found = find_diff(question.store, {before.scope, before.watched},
                                    {after.scope, after.watched}, question.limit(100, 2000));
  const std::array sides{std::tuple("before", &before, earlier.title),
                         std::tuple("after", &after, later.title)};
  return Answer::of(question, [&](Answer& answer) {
    JsonWriter& json = answer.json.begin_object();
    for (const auto& [key, subject, title] : sides) {
      json.key(key).begin_object().field("title", title);
      answer.add(*subject);
      json.end_object();
    }
    add_change(json.key("overall").begin_object(), found.overall);
    json.end_object().field("findings",
                            std::ranges::count_if(found.changes, [](const StackChange& one) {
                              return one.change.is_finding();
                            }));
    json.field("stack_count", found.stacks).key("stacks").begin_array();
    for (const StackChange& one : found.changes) {
      json.begin_object();
      answer.add(one.key);
      add_change(json, one.change);
      json.field("hosts_before", one.hosts_before)
          .field("hosts_after", one.hosts_after)
          .end_object();
    }
    json.end_array().end_object();
  });
}

}  // namespace

FleetRoute diff_route() {
  return {"diff",
          "The sides `before` and `after`, each with a `title` and the shared fields; the change "
          "`overall`; and `stacks`, of which the first are the `findings`. A change has the rates "
          "`before` and `after`, in weight for each second watched; their difference, the "
          "`effect`; the `noise`; and whether it is `within_noise`. The last two are null if a "
          "side has only one host. A stack also has `hosts_before` and `hosts_after`.",
          {{"before", "As `match`, for the earlier side. Alone, it is compared with the rest."},
           {"after", "Likewise."},
           {"by", "A label with two values, which are compared."},
           {"earlier",
            "The earlier side's period lies this much before. Without any of these four, it "
            "directly precedes."},
           {"limit", "Up to 2,000 stacks; 100 by default."}},
          diff};
}

}  // namespace dwell::fleet
