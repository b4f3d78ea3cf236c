// Stacks as the browser's flame graph reads them (ui/src/flame/profile.ts). It zooms, searches and
// inverts by itself, so that none of those waits for the server, and a saved report can do them
// too.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/diff.h"
#include "analysis/profile.h"

namespace dwell {

struct StacksOptions {
  bool by_thread = false;  // Keeps apart the rows of threads whose names differ.
  // Lighter rows keep their weight and state, under one stack that says so.
  std::size_t most_rows = 300'000;
};

std::string stacks_json(const Profile& profile, const StacksOptions& options = {});
std::string stacks_json(const Diff& diff);

}  // namespace dwell
