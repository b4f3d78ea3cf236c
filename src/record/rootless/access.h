// What an ordinary user may see of other processes, and what to tell one who may not.
#pragma once

#include <optional>
#include <vector>

#include "record/recorder.h"
#include "record/rootless/cost_limit.h"

namespace dwell::rootless {

// Throws Error unless we may read the process's mappings, without which no stack has names.
void require_inspectable(Pid pid);

// Why we may not read the stacks of its waiting threads, which takes a debugger's rights.
std::optional<Obstacle> stack_obstacle(Pid pid);
// The same for a child of ours, tried on one that is made for the purpose.
std::optional<Obstacle> stack_obstacle_for_children();

// One process whose stacks were refused while we recorded.
Loss refused_stacks();

// The processes of a cgroup or of the machine, as far as they are ours to inspect. An ordinary user
// is not told when one appears, so they are listed again and again.
class Members {
 public:
  explicit Members(Target target) : target_(std::move(target)) {}

  // Throws Error if there are members but none is ours, and warns if some are not.
  std::vector<Pid> first();
  // Empty until another listing is due, and for other kinds of target.
  std::vector<Pid> again(Nanos now);

 private:
  std::vector<Pid> all() const;

  Target target_;
  Nanos listed_ = 0;
  CostLimit cost_;
};

}  // namespace dwell::rootless
