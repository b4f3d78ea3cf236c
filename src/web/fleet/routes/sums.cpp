// The routes that list summed stacks.
#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "fleet/top.h"
#include "upload/buckets.h"
#include "web/fleet/answer.h"

namespace dwell::fleet {
namespace {

constexpr std::size_t kMostGroups = 1000;

void add_cost(Answer& answer, const Cost& cost) {
  answer.add("total", cost.total);
  answer.json.field("hosts", cost.hosts).field("count", cost.count);
  answer.json.field("p99_ns", cost.p99).field("max_ns", cost.longest);
}

void add_stack(Answer& answer, const TopStack& stack, bool split) {
  JsonWriter& json = answer.json.begin_object();
  answer.add(stack.key);
  add_cost(answer, stack.cost);
  json.key("histogram").begin_array();
  for (const auto& [bucket, count] : stack.cost.histogram) {
    json.begin_array()
        .value(upload::bucket_start(static_cast<std::uint8_t>(bucket)))
        .value(count)
        .end_array();
  }
  json.end_array();
  if (split) {
    json.field("group_count", stack.groups.size()).key("groups").begin_array();
    for (const auto& [value, cost] :
         std::span(stack.groups).first(std::min(stack.groups.size(), kMostGroups))) {
      json.begin_object().field("value", answer.text(value));
      add_cost(answer, cost);
      json.end_object();
    }
    json.end_array();
  }
  json.end_object();
}

std::string top(Question& question) {
  const std::string by = valid_utf8(question.parameters.text("by").value_or(""));
  const Subject subject(question, question.scope);
  const Top found = find_top(question.store, subject.scope, by, question.limit(100, 10'000));
  return Answer::of(question, [&](Answer& answer) {
    answer.json.begin_object();
    answer.add(subject);
    answer.add("total", found.total);
    answer.add("idle", found.idle);
    answer.json.field("by", by).field("stack_count", found.stacks).key("stacks").begin_array();
    for (const TopStack& stack : found.heaviest) add_stack(answer, stack, !by.empty());
    answer.json.end_array().end_object();
  });
}

// Lighter rows keep their weight, under the stack 0.
void keep_heaviest(std::vector<Total>& totals, std::size_t most) {
  if (totals.size() <= most) return;
  std::ranges::stable_sort(totals, std::greater<>(), &Total::weight);
  std::map<std::pair<StackState, Hash>, Weight> rest;
  for (const Total& total : std::span(totals).subspan(most)) {
    rest[{{Hash{}, total.key.state, total.key.for_work}, total.group}] += total.weight;
  }
  totals.resize(most);
  for (const auto& [key, weight] : rest)
    totals.push_back({.key = key.first, .group = key.second, .weight = weight});
}

std::string stacks(Question& question) {
  const std::string by = valid_utf8(question.parameters.text("by").value_or(""));
  const Subject subject(question, question.scope);
  std::vector<Total> totals = totals_of(question.store, subject.scope, {.label = by});
  std::erase_if(totals, [](const Total& total) { return total.weight == 0; });
  keep_heaviest(totals, question.limit(INT64_MAX, INT64_MAX));
  const std::vector<std::string> light{"[light stacks]"};
  return Answer::of(question, [&](Answer& answer) {
    JsonWriter& json = answer.json.begin_object();
    answer.add(subject);
    std::vector<std::string_view> names;
    std::unordered_map<std::string_view, std::size_t> numbers;
    json.field("by", by).key("stacks").begin_array();
    for (const Total& total : totals) {
      const auto& [stack, state, for_work] = total.key;
      json.begin_object().field("stack", id_of(stack)).field("group", answer.text(total.group));
      answer.add("total", total.weight);
      json.field("state", name_of(state)).field("for_work", for_work).key("frames").begin_array();
      for (const std::string& name : stack == Hash{} ? light : answer.frames(stack)) {
        const auto [entry, is_new] = numbers.try_emplace(name, names.size());
        if (is_new) names.emplace_back(name);
        json.value(entry->second);
      }
      json.end_array().end_object();
    }
    json.end_array().key("names").begin_array();
    for (const std::string_view name : names) json.value(name);
    json.end_array().end_object();
  });
}

std::string labels(Question& question) {
  const Subject subject(question, question.scope);
  const std::vector<LabelValues> all =
      labels_in(question.store, question.scope, question.limit(100, 1'000'000));
  Answer answer;
  JsonWriter& json = answer.json.begin_object();
  answer.add(subject);
  json.key("labels").begin_array();
  for (const LabelValues& label : all) {
    json.begin_object()
        .field("key", label.key)
        .field("count", label.count)
        .key("values")
        .begin_array();
    for (const std::string& value : label.values) json.value(value);
    json.end_array().end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace

FleetRoute top_route() {
  return {"top",
          "The heaviest of `stack_count` `stacks`, whose `total` is given, as is that of the "
          "`idle` waits for work. Each has its `total` and `hosts`. One with waits also has their "
          "`count`, `p99_ns`, `max_ns`, and a `histogram` of pairs: where a bucket begins, and "
          "its count. With `by`, it has the heaviest 1,000 of `group_count` `groups`, each with a "
          "`value` and the same figures.",
          {{"by", "The label to split each stack by."},
           {"limit", "Up to 10,000 stacks; 100 by default."}},
          top};
}

FleetRoute stacks_route() {
  return {
      "stacks",
      "All `stacks`, for a flame graph or an export. Each has its `stack`, `state`, `for_work`, "
      "`group`, `total`, and `frames`: positions in `names`, root first.",
      {{"by", "The label that `group` is the value of."},
       {"limit", "Lighter stacks than so many are summed up as `[light stacks]`."}},
      stacks};
}

FleetRoute labels_route() {
  return {"labels",
          "The `labels` in use: each `key`, the `count` of its values, and some of the `values`.",
          {{"limit", "The values to give of each; 100 by default."}},
          labels};
}

}  // namespace dwell::fleet
