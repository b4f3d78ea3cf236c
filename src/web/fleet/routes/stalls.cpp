// The routes that lead to single waits.
#include "fleet/outliers.h"
#include "web/fleet/answer.h"

namespace dwell::fleet {
namespace {

constexpr std::size_t kWaitsForEach = 3;

// On one host, unless that is 0.
std::vector<Occurrence> longest_of(const Question& question, Scope scope, const StackState& key,
                                   Hash host = {}) {
  scope.stacks = {key.stack};
  scope.states = {key.state};
  if (host != Hash{})
    scope.also.push_back({upload::kHostLabel, texts_of(question.store, {host})[host]});
  return occurrences_in(question.store, scope, kWaitsForEach);
}

std::string outliers(Question& question) {
  const Subject subject(question, question.scope);
  const Scope& scope = subject.scope;
  const std::size_t most = question.limit(10, 200);
  const std::vector<Stalls> rare = rare_and_long(question.store, scope, subject.watched, most);
  const NewStacks fresh = new_stacks(question.store, scope, subject.watched, most);
  const std::vector<OddHost> odd = odd_hosts(question.store, scope, most);
  std::vector<std::vector<Occurrence>> waits;
  waits.reserve(rare.size() + fresh.stacks.size() + odd.size());
  for (const Stalls& stalls : rare) waits.push_back(longest_of(question, scope, stalls.key));
  for (const Total& total : fresh.stacks) waits.push_back(longest_of(question, scope, total.key));
  for (const OddHost& host : odd) waits.push_back(longest_of(question, scope, host.key, host.host));

  return Answer::of(question, [&](Answer& answer) {
    JsonWriter& json = answer.json.begin_object();
    auto next = waits.begin();
    const auto finish = [&](const StackState& key) {
      answer.add(key);
      answer.add("waits", *next++);
      json.end_object();
    };
    answer.add(subject);
    json.key("rare").begin_array();
    for (const Stalls& stalls : rare) {
      json.begin_object().field("max_ns", stalls.longest).field("count", stalls.count);
      json.field("like_longest", stalls.like_longest).field("hosts", stalls.hosts);
      finish(stalls.key);
    }
    json.end_array().field("new_since", fresh.since).key("new").begin_array();
    for (const Total& total : fresh.stacks) {
      json.begin_object().field("first_seen", total.first_seen).field("hosts", total.hosts);
      answer.add("total", total.weight);
      finish(total.key);
    }
    json.end_array().key("odd_hosts").begin_array();
    for (const OddHost& host : odd) {
      json.begin_object()
          .field("host", answer.text(host.host))
          .field("executable", answer.text(host.executable));
      json.field("rate", host.rate).field("usual", host.usual).field("peers", host.peers);
      finish(host.key);
    }
    json.end_array().end_object();
  });
}

std::string waits(Question& question) {
  const Subject subject(question, question.scope);
  const std::vector<Occurrence> found =
      occurrences_in(question.store, subject.scope, question.limit(100, 20'000));
  return Answer::of(question, [&](Answer& answer) {
    answer.json.begin_object();
    answer.add(subject);
    answer.add("waits", found);
    answer.json.end_object();
  });
}

std::string flight(Question& question) {
  const std::vector<Hash> ids = question.ids("wait");
  if (ids.size() != 1) throw UsageError("one wait must be named", "an id from dwell fleet waits");
  if (auto bytes = flight_of(question.store, ids[0])) return *std::move(bytes);
  throw HttpError(404, "that wait has no flight recording, or no longer",
                  "run the agent with --last and --trigger");
}

}  // namespace

FleetRoute outliers_route() {
  return {"outliers",
          "Three lists of stacks, each with its three longest `waits`. Those that are `rare` and "
          "long have `max_ns`, and the `count` of their long waits, of those `like_longest`, and "
          "of `hosts`. Those that are `new` since `new_since` have `first_seen`, `hosts` and "
          "`total`. `odd_hosts` have the `host` and its `executable`, its `rate` at that stack, "
          "and the `usual` one among its `peers`.",
          {{"limit", "Up to 200 in each list; 10 by default."}},
          outliers};
}

FleetRoute waits_route() {
  return {
      "waits",
      "The longest single `waits`. Each is a stack with an `id`, `host`, `labels`, `pid`, `tid`, "
      "`thread`, `syscall`, `ts` and `dur`; whether it had `ended` at its last report, and "
      "`has_flight`; and its `waker`: null, or a `kind` with any of `tid`, `thread`, `frames` and "
      "`summary`.",
      {{"limit", "Up to 20,000; 100 by default."}},
      waits};
}

FleetRoute flight_route() {
  return {"flight",
          "The `.dwell` file that is attached to a wait.",
          {{"wait", "Its `id`."}},
          flight,
          "application/octet-stream"};
}

}  // namespace dwell::fleet
