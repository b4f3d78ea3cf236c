// Keeps signals away from the threads that are started meanwhile.
#pragma once

#include <pthread.h>

#include <csignal>

namespace dwell {

// A thread starts with its creator's mask. Ctrl-C must interrupt the recorder's poll, which it does
// only if no other thread can take it.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace dwell
