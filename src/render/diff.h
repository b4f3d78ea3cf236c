// What `dwell diff` prints and draws.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/diff.h"
#include "render/flame.h"
#include "render/terminal.h"

namespace dwell {

// At most `most` functions, and as many stacks.
std::string diff_text(const Diff& diff, std::size_t most, const std::string& filters,
                      const Terminal& terminal);
std::string diff_json(const Diff& diff, std::size_t most);

// Each stack is as wide as the larger of its two times, so what vanished is as plain as what is
// new.
std::string diff_flame_svg(const Diff& diff, const FlameOptions& options);

// "10.0 ms → 15.0 ms, +5.00 ms (+50%)".
std::string describe_change(const Change& change, const WeightUnit& unit);

}  // namespace dwell
