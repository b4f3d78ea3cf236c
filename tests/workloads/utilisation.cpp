// Programs that leave CPUs or a disk idle at known moments.
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <deque>
#include <string>

#include "workloads/workload.h"

namespace workload {
namespace {

// The loops here spin on `pause`, at which an emulator turns to its next CPU.
constexpr int kPausesPerLook = 200;

struct Worker {
  int cpu = 0;
  bool uses_futex = false;
  std::atomic<int> rounds = 0;  // How many it has been told to do.
  std::array<int, 2> pipe{};
  std::string name;
};

std::atomic<int> arrivals;
std::atomic<int> departures;

void wake(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

void pin_to(int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

std::deque<Worker> one_worker_per_cpu() {
  cpu_set_t cpus;
  require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
  std::deque<Worker> workers;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    Worker& worker = workers.emplace_back();
    worker.cpu = cpu;
    worker.uses_futex = workers.size() % 2 == 0;
    worker.name = "worker-" + std::to_string(cpu);
    if (worker.uses_futex) continue;
    require(pipe(worker.pipe.data()) == 0 && worker.pipe[0] < FD_SETSIZE, "pipe");
  }
  return workers;
}

}  // namespace

DWELL_NAMED void await_futex(Worker& worker, int round) {
  while (worker.rounds < round) {
    syscall(SYS_futex, &worker.rounds, FUTEX_WAIT_PRIVATE, round - 1, nullptr);
  }
}

DWELL_NAMED void await_pipe(const Worker& worker) {
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(worker.pipe[0], &readable);
  char byte = 0;
  require(pselect(worker.pipe[0] + 1, &readable, nullptr, nullptr, nullptr, nullptr) == 1 &&
              read(worker.pipe[0], &byte, 1) == 1,
          "pselect");
}

// The clock starts once all have arrived, so all CPUs are busy at once however slowly they wake.
DWELL_NAMED void parallel_phase(int all_arrived, Nanos duration) {
  for (++arrivals; arrivals < all_arrived;) __builtin_ia32_pause();
  // One pause for each look at the clock: under emulation it lasts a turn of every other CPU.
  for (const Nanos end = now() + duration; now() < end; __builtin_ia32_pause()) {
    for (int i = 0; i < 2000; ++i) asm volatile("");
  }
  if (++departures == all_arrived) wake(departures);
}

DWELL_NAMED void serial_phase(Nanos duration) {
  const Timed timed(__func__);
  for (const Nanos end = now() + duration; now() < end;) {
    for (int i = 0; i < kPausesPerLook; ++i) __builtin_ia32_pause();
  }
}

DWELL_NAMED void run_worker(Worker& worker, int workers, int rounds, Nanos duration) {
  pin_to(worker.cpu);
  for (int round = 1; round <= rounds; ++round) {
    worker.uses_futex ? await_futex(worker, round) : await_pipe(worker);
    parallel_phase(round * workers, duration);
  }
}

DWELL_NAMED void run_in_parallel(std::deque<Worker>& workers, int round) {
  // The first comes last, since it takes this thread's CPU.
  for (auto worker = workers.rbegin(); worker != workers.rend(); ++worker) {
    worker->rounds = round;
    worker->uses_futex ? wake(worker->rounds)
                       : require(write(worker->pipe[1], "x", 1) == 1, "write");
  }
  const int all = round * static_cast<int>(workers.size());
  for (int seen = 0; (seen = departures) < all;) {
    syscall(SYS_futex, &departures, FUTEX_WAIT_PRIVATE, seen, nullptr);
  }
}

// Each serial phase lies between two parallel ones, and runs on the first CPU. The workers of the
// second, fourth and so on wait on futexes, and the others in pselect.
DWELL_WORKLOAD(phases, "[SERIAL_PHASES [SERIAL_MILLISECONDS [PARALLEL_MILLISECONDS]]]") {
  const int rounds = static_cast<int>(number(arguments, 0, 4)) + 1;
  const Nanos parallel = number(arguments, 2, 100) * kMillisecond;
  std::deque<Worker> workers = one_worker_per_cpu();
  const int count = static_cast<int>(workers.size());
  std::deque<Thread> threads;
  for (Worker& worker : workers) {
    threads.emplace_back(worker.name.c_str(),
                         [=, &worker] { run_worker(worker, count, rounds, parallel); });
  }
  pin_to(workers.front().cpu);
  for (int round = 1; round <= rounds; ++round) {
    if (round > 1) serial_phase(number(arguments, 1, 200) * kMillisecond);
    run_in_parallel(workers, round);
  }
  add_figure("workers", count);
}

DWELL_NAMED void write_batch(int file, std::int64_t writes) {
  const Timed timed(__func__);
  alignas(4096) static std::array<char, 64 << 10> block;
  block.fill('x');
  constexpr auto kSize = static_cast<off_t>(block.size());
  for (std::int64_t i = 0; i < writes; ++i) {
    require(pwrite(file, block.data(), kSize, i * kSize) == kSize, "pwrite");
    add_figure("bytes", kSize);
  }
}

DWELL_NAMED void planted_pause(Nanos duration) {
  const Timed timed(__func__);
  sleep_for(duration);
}

// Every write reaches the disk before the next begins. The folder must be on a disk.
DWELL_WORKLOAD(paused_writer, "FOLDER [PAUSES [PAUSE_MILLISECONDS [WRITES_BETWEEN]]]") {
  require(!arguments.empty(), "paused_writer needs a folder");
  int file = open(arguments[0], O_TMPFILE | O_WRONLY | O_DIRECT, 0600);
  if (file < 0 && errno == EINVAL) file = open(arguments[0], O_TMPFILE | O_WRONLY | O_DSYNC, 0600);
  require(file >= 0, arguments[0]);
  for (std::int64_t batch = 0; batch <= number(arguments, 1, 3); ++batch) {
    if (batch > 0) planted_pause(number(arguments, 2, 100) * kMillisecond);
    write_batch(file, number(arguments, 3, 200));
  }
  close(file);
}

}  // namespace workload
