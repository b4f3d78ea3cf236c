#include "fleet/store/cluster.h"

#include <algorithm>

#include "base/ids.h"

namespace dwell::fleet {
namespace {

bool has_uploads(Shard& shard) {
  bool found = false;
  if (!shard.exists()) return false;
  shard.create(all_tables());
  shard.query("SELECT 1 FROM texts LIMIT 1", [&](AnswerRow& /*row*/) { found = true; });
  return found;
}

}  // namespace

Cluster::Cluster(std::vector<std::unique_ptr<Shard>> shards, std::function<Nanos()> clock_shift)
    : clock_shift_(std::move(clock_shift)), members_(shards.size()), probes_(shards.size()) {
  for (std::size_t i = 0; i < shards.size(); ++i) {
    members_[i].shard = std::move(shards[i]);
    members_[i].intake.emplace(
        *members_[i].shard, [this, i] { return state_of(i); }, clock_shift_);
  }
}

void Cluster::prepare(std::size_t index) {
  Member& member = members_[index];
  const std::lock_guard lock(member.preparing);
  if (member.prepared) return;
  // One that lost its disk must not pass for one that never had anything.
  if (!member.shard->exists()) {
    for (Member& other : members_) {
      if (!has_uploads(*other.shard) || member.shard->exists()) continue;
      throw Error(member.shard->name() + " does not exist, though other shards have data",
                  "restore it; to go on without its hosts' past, CREATE DATABASE there");
    }
  }
  member.shard->create(all_tables());
  member.prepared = true;
}

ShardState Cluster::state_of(std::size_t index) {
  prepare(index);
  return read_state(*members_[index].shard, index, members_.size());
}

// Of several failures, one that a shard's return would not mend comes first.
void Cluster::on_each(const std::function<void(std::size_t)>& work) {
  if (members_.size() == 1) return work(0);
  std::vector<std::future<void>> outcomes;
  outcomes.reserve(members_.size());
  for (std::size_t i = 0; i < members_.size(); ++i) {
    outcomes.push_back(std::async(std::launch::async, work, i));
  }
  std::exception_ptr down;
  for (std::future<void>& outcome : outcomes) {
    try {
      outcome.get();
    } catch (const NoAnswer&) {
      down = std::current_exception();
    }
  }
  if (down) std::rethrow_exception(down);
}

bool Cluster::add(const Accepted& accepted) {
  const Hash host = upload::hash_of(accepted.upload.labels.at(upload::kHostLabel));
  return members_[static_cast<std::uint64_t>(host) % members_.size()].intake->add(accepted);
}

void Cluster::keep_up(const Retention& retention) {
  on_each([&](std::size_t index) {
    ShardState state = members_[index].intake->state_between_inserts();
    state.now += clock_shift_();
    fleet::keep_up(*members_[index].shard, state, retention);
  });
}

void Cluster::check() {
  on_each([this](std::size_t index) { state_of(index); });
}

std::size_t Cluster::shards_down() {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(probing_);
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    // One that hangs is not asked again.
    if (probes_[i].valid() && probes_[i].wait_until(now) != std::future_status::ready) continue;
    probes_[i] = std::async(std::launch::async, [this, i] { state_of(i); });
  }
  const std::vector<std::shared_future<void>> probes = probes_;
  lock.unlock();
  return std::ranges::count_if(probes, [&](const std::shared_future<void>& probe) {
    if (probe.wait_until(now + std::chrono::seconds(4)) != std::future_status::ready) return true;
    try {
      probe.get();
      return false;
    } catch (const Error&) {
      return true;
    }
  });
}

void Cluster::query(const Statement& statement, const std::function<void(AnswerRow&)>& visit) {
  std::mutex visiting;
  on_each([&](std::size_t index) {
    Shard& shard = *members_[index].shard;
    shard.query(statement(shard, state_of(index)), [&](AnswerRow& row) {
      const std::lock_guard lock(visiting);
      visit(row);
    });
  });
}

}  // namespace dwell::fleet
