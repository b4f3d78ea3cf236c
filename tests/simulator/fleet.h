// A made-up fleet that runs one service, and what its agents would upload.
//
// The service has 2,500 stacks of 8 to 40 frames, whose costs fall off by a power law. A host is
// sampled as an agent samples, so an interval has the heavy stacks and a few of the light ones.
// Hosts differ in load by 8% and in each stack by 4%; the load follows the time of day.
//
// Hosts with an odd number run release 2, in which one stack takes 5% longer. The groups `a` and
// `b` are alike. One host stalls once for 2 s, among routine long waits on all of them.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "upload/tally.h"

namespace dwell::simulator {

inline constexpr const char* kSlowerFunction = "serialize_reply";
inline constexpr const char* kStalledFunction = "reload_certificates";
inline constexpr const char* kHolderFunction = "rotate_logs";

class Fleet {
 public:
  Fleet(unsigned seed, int stalled_host, Nanos stall_time);

  static std::string name_of(int host);
  // The same arguments give the same upload. Any thread may call.
  upload::Upload upload_of(int host, Nanos start, Nanos dur) const;

 private:
  struct Kind {
    upload::SumTally::Place place;
    double threads = 0;  // How many are there, on average.
    Nanos usual_wait = 0;
  };
  using Random = std::mt19937_64;

  std::uint32_t stack_of(const std::vector<std::string>& names);
  void invent_stacks(Random& random);
  void add_long_waits(int host, Nanos start, Nanos dur, Random& random, upload::SumTally& tally,
                      upload::Series& series) const;

  unsigned seed_;
  int stalled_host_;
  Nanos stall_time_;
  upload::StackTable table_;
  std::vector<Kind> kinds_;
  std::uint32_t stalled_ = 0, holder_ = 0, ticker_ = 0, syncer_ = 0, idle_ = 0;
};

}  // namespace dwell::simulator
