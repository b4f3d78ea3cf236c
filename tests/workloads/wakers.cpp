// Waits with a known waker or lock.
#include <linux/futex.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workloads/workload.h"

namespace workload {
namespace {

constexpr Nanos kWait = 20 * kMillisecond;
constexpr int kRounds = 3;

// Once this returns, the main thread has been waiting for long enough to be recorded for certain.
void let_main_thread_wait() {
  wait_until_asleep(getpid());
  sleep_for(kWait);
}

struct Connection {
  int sender;
  int receiver;
};

Connection connect_over_loopback() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, generic, size) == 0 && listen(listener, 1) == 0, "listen on loopback");
  getsockname(listener, generic, &size);
  const int sender = socket(AF_INET, SOCK_STREAM, 0);
  require(connect(sender, generic, size) == 0, "connect");
  return {sender, accept(listener, nullptr, nullptr)};
}

void time_out_on(const void* word, int operation) {
  const timespec limit{0, kWait};
  for (int round = 0; round < kRounds; ++round) syscall(SYS_futex, word, operation, 0, &limit);
}

int* map_shared(int file) {
  const int flags = MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0);
  void* memory = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, flags, file, 0);
  require(memory != MAP_FAILED, "mmap");
  return static_cast<int*>(memory);
}

}  // namespace

DWELL_NAMED void wake_reader(const Pipe& pipe) {
  const Timed timed(__func__);
  pipe.send();
}

DWELL_NAMED void await_thread(const Pipe& pipe) {
  const Timed timed(__func__);
  pipe.receive();
}

DWELL_NAMED void await_timer() {
  const Timed timed(__func__);
  sleep_for(kWait);
}

DWELL_NAMED void await_packet(int socket) {
  const Timed timed(__func__);
  char byte = 0;
  require(recv(socket, &byte, 1, 0) == 1, "recv");
}

DWELL_WORKLOAD(wakers, "") {
  const Pipe pipe;
  for (int round = 0; round < kRounds; ++round) {
    const Thread waker("waker", [&] {
      let_main_thread_wait();
      wake_reader(pipe);
    });
    await_thread(pipe);
  }
  for (int round = 0; round < kRounds; ++round) await_timer();
}

DWELL_WORKLOAD(timers_beside_work, "") {
  pin_to_one_cpu();
  const Thread busy("busy", [] { spin_for(kRounds * kWait); });
  for (int round = 0; round < 2 * kRounds; ++round) await_timer();
}

DWELL_WORKLOAD(packets, "") {
  const Connection connection = connect_over_loopback();
  for (int round = 0; round < kRounds; ++round) {
    const Thread sender("sender", [&] {
      let_main_thread_wait();
      require(send(connection.sender, "x", 1, 0) == 1, "send");
    });
    await_packet(connection.receiver);
  }
}

extern "C" {
int global_word = 0;
int other_global_word = 0;
}

DWELL_NAMED void wait_on_global() {
  const Timed timed(__func__);
  time_out_on(&global_word, FUTEX_WAIT_PRIVATE);
}

// Without FUTEX_PRIVATE_FLAG, as pthread_join waits. The memory is private all the same.
DWELL_NAMED void wait_on_global_without_flag() {
  const Timed timed(__func__);
  time_out_on(&other_global_word, FUTEX_WAIT);
}

DWELL_NAMED void wait_on_inherited_mapping(const int* word) {
  const Timed timed(__func__);
  time_out_on(word, FUTEX_WAIT);
}

DWELL_NAMED void wait_on_mapped_file(const int* word) {
  const Timed timed(__func__);
  time_out_on(word, FUTEX_WAIT);
}

// A parent and its child wait in each of the four functions.
DWELL_WORKLOAD(futexes, "") {
  const int* inherited = map_shared(-1);
  const int file = memfd_create("futexes", 0);
  require(ftruncate(file, 4096) == 0, "ftruncate");
  const auto wait_on_each = [&](const int* mapped) {
    wait_on_global();
    wait_on_global_without_flag();
    wait_on_inherited_mapping(inherited);
    wait_on_mapped_file(mapped);
  };
  const int* mapped = map_shared(file);
  start_child([&] { wait_on_each(map_shared(file)); });  // The same word at another address.
  wait_on_each(mapped);
  wait(nullptr);
}

}  // namespace workload
