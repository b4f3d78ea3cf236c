// Waits whose cause lies one or two threads away.
#include <poll.h>
#include <unistd.h>

#include <array>
#include <deque>

#include "workloads/workload.h"

namespace workload {

extern "C" {
pthread_mutex_t accounts_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
}

DWELL_NAMED void stand_by(pthread_barrier_t* end) {
  const Timed timed(__func__);
  pthread_barrier_wait(end);
}

DWELL_NAMED void balance_accounts(Nanos duration) {
  const Timed timed(__func__);
  spin_for(duration);
}

DWELL_NAMED void read_accounts() {
  const Timed timed(__func__);
  pthread_mutex_lock(&accounts_mutex);
  pthread_mutex_unlock(&accounts_mutex);
}

DWELL_NAMED void await_balance(const Pipe& answer) {
  const Timed timed(__func__);
  answer.receive();
}

// The main thread waits on a pipe for `middle`, which waits on a mutex while `holder` computes.
DWELL_WORKLOAD(wait_chain, "[ROUNDS] [MICROSECONDS]") {
  constexpr int kIdleThreads = 16;
  const std::int64_t rounds = number(arguments, 0, 5);
  const Nanos duration = number(arguments, 1, 100'000) * kMicrosecond;
  pthread_barrier_t end;
  pthread_barrier_init(&end, nullptr, kIdleThreads + 1);
  std::deque<Thread> idle;
  for (int i = 0; i < kIdleThreads; ++i) idle.emplace_back("idle", [&] { stand_by(&end); });

  const Pipe begin;
  const Pipe locked;
  const Pipe answer;
  const Thread holder("holder", [&] {
    for (std::int64_t round = 0; round < rounds; ++round) {
      begin.receive();
      pthread_mutex_lock(&accounts_mutex);
      locked.send();
      balance_accounts(duration);
      pthread_mutex_unlock(&accounts_mutex);
    }
  });
  const Thread middle("middle", [&] {
    for (std::int64_t round = 0; round < rounds; ++round) {
      locked.receive();
      read_accounts();
      answer.send();
    }
  });
  for (std::int64_t round = 0; round < rounds; ++round) {
    begin.send();
    await_balance(answer);
  }
  pthread_barrier_wait(&end);
  idle.clear();
}

DWELL_NAMED void await_request(int requests) {
  const Timed timed(__func__);
  pollfd readable{.fd = requests, .events = POLLIN};
  char byte = 0;
  require(poll(&readable, 1, -1) == 1 && read(requests, &byte, 1) == 1, "read a request");
}

DWELL_NAMED void parse_request() {
  const Timed timed(__func__);
  spin_for(2 * kMillisecond);
}

DWELL_NAMED void search_index() {
  const Timed timed(__func__);
  pthread_mutex_lock(&index_mutex);
  pthread_mutex_unlock(&index_mutex);
}

DWELL_NAMED void handle_request() {
  const Timed timed(__func__);
  parse_request();
  search_index();
}

DWELL_NAMED void rebuild_index() {
  const Timed timed(__func__);
  spin_for(150 * kMillisecond);
}

// `server` answers 100 requests in 2 ms each. Three of them find the index locked by `indexer`.
DWELL_WORKLOAD(slow_request, "") {
  constexpr int kRequests = 100;
  constexpr int kEvery = 30;
  std::array<int, 2> requests{};
  require(pipe(requests.data()) == 0, "pipe");
  const Pipe replies;
  const Pipe rebuild;
  const Pipe locked;
  const Thread server("server", [&] {
    for (int request = 1; request <= kRequests; ++request) {
      await_request(requests[0]);
      handle_request();
      replies.send();
    }
  });
  const Thread indexer("indexer", [&] {
    for (int round = 0; round < kRequests / kEvery; ++round) {
      rebuild.receive();
      pthread_mutex_lock(&index_mutex);
      locked.send();
      rebuild_index();
      pthread_mutex_unlock(&index_mutex);
    }
  });
  for (int request = 1; request <= kRequests; ++request) {
    sleep_for(3 * kMillisecond);
    if (request % kEvery == 0) {
      rebuild.send();
      locked.receive();
    }
    require(write(requests[1], "x", 1) == 1, "write a request");
    replies.receive();
  }
}

}  // namespace workload
