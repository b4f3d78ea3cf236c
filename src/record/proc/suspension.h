// Ctrl-Z suspends all of dwell's threads, and a thread that one of them was holding would stay
// stopped for as long. So dwell is suspended only between stops.
#pragma once

namespace dwell::rootless {

// From now on, SIGTSTP waits for the holds that exist. The holding threads must block it.
void suspend_only_between_holds();

class Hold {
 public:
  Hold();
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

  // False if dwell is about to be suspended.
  bool granted() const { return granted_; }

 private:
  bool granted_;
};

}  // namespace dwell::rootless
