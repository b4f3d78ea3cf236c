// Lets so many threads in at once, each with a std::lock_guard.
//
// GCC 12's std::counting_semaphore wakes all waiters for each release, and can lose a wake-up (its
// bug 104928).
#pragma once

#include <semaphore.h>

#include <cerrno>

namespace dwell {

class Semaphore {
 public:
  explicit Semaphore(unsigned places) { sem_init(&places_, 0, places); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { sem_destroy(&places_); }

  void lock() {
    while (sem_wait(&places_) != 0 && errno == EINTR) {
    }
  }
  void unlock() { sem_post(&places_); }

 private:
  sem_t places_{};
};

}  // namespace dwell
