#include "simulator/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/ids.h"

namespace dwell::simulator {
namespace {

constexpr std::size_t kStacks = 2500;
constexpr std::size_t kSlower = 4;    // Its rank by cost.
constexpr double kBusyThreads = 0.8;  // Running or waiting, but not for work.
constexpr Nanos kPeriod = kSecond / 19;

std::string function_name(std::uint64_t number) {
  constexpr std::array kSpaces{"shop::http", "shop::cart", "db::pool", "cache", "tls", "json"};
  constexpr std::array kClasses{"Handler", "Session", "Planner", "Index",
                                "Buffer",  "Codec",   "Client"};
  constexpr std::array kVerbs{"read", "flush",  "parse", "merge",
                              "find", "encode", "visit", "check"};
  return fmt::format("{}::{}::{}_{}", kSpaces.at(number % kSpaces.size()),
                     kClasses.at(number % kClasses.size()), kVerbs.at(number % kVerbs.size()),
                     number / 168);
}

// Roughly normal with a standard deviation of 1, and the same for the same three numbers.
double steady_noise(std::int64_t a, std::int64_t b, std::int64_t c) {
  using upload::Hash;
  const auto bits =
      static_cast<std::uint64_t>(upload::hash_of(std::array{Hash{a}, Hash{b}, Hash{c}}));
  double sum = 0;
  for (int part = 0; part < 4; ++part)
    sum += static_cast<double>(bits >> (16 * part) & 0xffff) / 0xffff - 0.5;
  return sum * std::numbers::sqrt3;
}

// Poisson's distribution, with short cuts at both ends: most of a day's time goes here.
std::int64_t samples(double expected, std::mt19937_64& random) {
  if (expected > 50)
    return std::llround(std::normal_distribution(expected, std::sqrt(expected))(random));
  double rest = static_cast<double>(random() >> 11) * 0x1p-53;
  if (rest < 1 - expected) return 0;
  std::int64_t count = 0;
  for (double chance = std::exp(-expected); (rest -= chance) > 0 && chance > 0;) {
    chance *= expected / static_cast<double>(++count);
  }
  return count;
}

}  // namespace

Fleet::Fleet(unsigned seed, int stalled_host, Nanos stall_time)
    : seed_(seed), stalled_host_(stalled_host), stall_time_(stall_time) {
  Random random(seed);
  invent_stacks(random);
  stalled_ =
      stack_of({"start_thread", "serve", kStalledFunction, "pthread_mutex_lock", "futex_wait_[k]"});
  holder_ = stack_of(
      {"start_thread", "housekeeping", kHolderFunction, "pthread_mutex_unlock", "futex_wake_[k]"});
  ticker_ = stack_of({"start_thread", "housekeeping", "clock_nanosleep", "hrtimer_nanosleep_[k]"});
  syncer_ = stack_of({"start_thread", "journal_writer", "fsync", "jbd2_log_wait_commit_[k]"});
  idle_ = stack_of({"start_thread", "serve", "epoll_wait", "ep_poll_[k]"});
}

std::uint32_t Fleet::stack_of(const std::vector<std::string>& names) {
  upload::Stack stack;
  for (const std::string& name : names) stack.push_back(table_.number_of(upload::StackFrame{name}));
  return table_.number_of(stack);
}

// Each branches off an earlier one, so they share their outer frames as a program's do.
void Fleet::invent_stacks(Random& random) {
  std::vector<std::vector<std::string>> stacks{
      {"clone3", "start_thread", "serve", "dispatch", "route"}};
  double all = 0;
  for (std::size_t rank = 0; rank < kStacks; ++rank) {
    std::vector<std::string> names = stacks[random() % stacks.size()];
    names.resize(std::min<std::size_t>(5 + random() % 28, names.size()));
    for (std::uint64_t more = 2 + random() % 6; more > 0; --more)
      names.push_back(function_name(random() % 4000));
    stacks.push_back(names);
    names.push_back(rank == kSlower ? kSlowerFunction : function_name(4000 + rank));
    Kind kind{.threads = 1 / std::pow(static_cast<double>(rank + 1), 1.6)};
    if (rank != kSlower && random() % 4 == 0) {
      const bool disk = random() % 3 == 0;
      names.insert(names.end(),
                   {"do_syscall_64_[k]", disk ? "folio_wait_bit_[k]" : "futex_wait_[k]"});
      kind.place.state = disk ? State::iowait : State::sleeping;
      kind.usual_wait = static_cast<Nanos>(20 * kMicrosecond << (random() % 8));
    }
    kind.place.stack = stack_of(names);
    all += kind.threads;
    kinds_.push_back(kind);
  }
  for (Kind& kind : kinds_) kind.threads *= kBusyThreads / all;
}

std::string Fleet::name_of(int host) { return fmt::format("web-{:04}", host); }

upload::Upload Fleet::upload_of(int host, Nanos start, Nanos dur) const {
  Random random(raw(upload::hash_of(fmt::format("{} {} {}", seed_, host, start))));
  const double hour = static_cast<double>(start / kSecond % 86400) / 86400;
  const double load = (1 + 0.08 * steady_noise(seed_, host, -1)) *
                      (1 + 0.3 * std::sin(2 * std::numbers::pi * hour));
  upload::SumTally tally;
  for (std::size_t rank = 0; rank < kinds_.size(); ++rank) {
    const Kind& kind = kinds_[rank];
    const double expected =
        kind.threads * load * static_cast<double>(dur) / kPeriod *
        (1 + 0.04 * steady_noise(seed_, host, static_cast<std::int64_t>(rank))) *
        (rank == kSlower && host % 2 == 1 ? 1.05 : 1);
    if (kind.usual_wait == 0) {
      if (const Nanos weight = samples(expected, random) * kPeriod) tally.add(kind.place, weight);
      continue;
    }
    for (const auto& [share, stretch] : {std::pair(0.6, 1), {0.3, 2}, {0.08, 4}, {0.02, 10}}) {
      const Nanos weight = samples(share * expected, random) * kPeriod,
                  wait = stretch * kind.usual_wait;
      if (weight > 0)
        tally.add_waits(kind.place, wait, weight,
                        static_cast<double>(weight) / static_cast<double>(wait));
    }
  }
  tally.add_waits({idle_, State::sleeping, true}, 5 * kMillisecond, 200 * dur,
                  200 * static_cast<double>(dur) / (5 * kMillisecond));

  const std::string release = host % 2 == 0 ? "1" : "2";
  upload::Upload upload{.labels = {{"host", name_of(host)},
                                   {"kernel", host % 5 == 0 ? "6.1.0-28" : "6.12.9"},
                                   {"release", release},
                                   {"group", host / 2 % 2 == 0 ? "a" : "b"}},
                        .start = start,
                        .dur = dur};
  upload::Series& series = upload.series.emplace_back(
      upload::Series{.labels = {{"executable", "shop"},
                                {"build_id", "b111d" + release},
                                {"cgroup", "/system.slice/shop.service"}},
                     .observed = dur});
  add_long_waits(host, start, dur, random, tally, series);
  series.sums = tally.sums();
  table_.complete(upload);
  return upload;
}

void Fleet::add_long_waits(int host, Nanos start, Nanos dur, Random& random,
                           upload::SumTally& tally, upload::Series& series) const {
  const auto add = [&](std::uint32_t stack, State state, Nanos ts, Nanos length,
                       const char* syscall, WakerKind waker) {
    tally.add_waits({stack, state}, length, length, 1);
    series.long_waits.push_back({.id = random(),
                                 .ts = ts,
                                 .dur = length,
                                 .state = state,
                                 .pid = 800,
                                 .tid = 803,
                                 .thread = "shop",
                                 .syscall = syscall,
                                 .stack = stack,
                                 .waker_kind = waker});
  };
  const auto routine = [&](double each_hour, const auto& add_one) {
    for (int count =
             std::poisson_distribution<int>(each_hour * static_cast<double>(dur) / 3600e9)(random);
         count > 0; --count) {
      add_one(start + static_cast<Nanos>(random() % dur));
    }
  };
  // Both are longer than the stall at times, and happen all day on every host.
  routine(6, [&](Nanos ts) {
    add(ticker_, State::sleeping, ts, 5 * kSecond, "clock_nanosleep", WakerKind::timer);
  });
  routine(4, [&](Nanos ts) {
    add(syncer_, State::iowait, ts,
        100 * kMillisecond +
            static_cast<Nanos>(std::exponential_distribution<double>(1 / 250e6)(random)),
        "fsync", WakerKind::disk);
  });
  if (host != stalled_host_ || stall_time_ < start || stall_time_ >= start + dur) return;
  add(stalled_, State::sleeping, stall_time_, 2 * kSecond, "futex", WakerKind::thread);
  upload::LongWait& stall = series.long_waits.back();
  stall.waker_tid = 801;
  stall.waker_thread = "housekeeping";
  stall.waker_stack = holder_;
}

}  // namespace dwell::simulator
