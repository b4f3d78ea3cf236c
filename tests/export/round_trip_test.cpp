// Export followed by import keeps every weight. RC_PARAMS="seed=N max_success=M" tries other cases.
#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>

#include "base/text.h"
#include "export/other_tools.h"
#include "read/imported.h"
#include "recordings/builder.h"
#include "render/folded.h"
#include "render/parquet.h"
#include "render/perfetto.h"
#include "render/pprof.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using Weights = std::map<std::string, std::int64_t>;

struct GivenSample {
  std::string thread;
  std::vector<std::string> frames;
  State state = State::running;
  std::int64_t weight = 0;
  bool wall = true;  // Or of the event `cycles`.
};

std::ostream& operator<<(std::ostream& stream, const GivenSample& sample) {
  stream << '"' << printable(sample.thread) << '"';
  for (const std::string& frame : sample.frames) stream << " \"" << printable(frame) << '"';
  return stream << ' ' << name_of(sample.state) << ' ' << sample.weight << ' ' << sample.wall;
}

rc::Gen<std::string> names() {
  const auto piece = rc::gen::element<std::string>(
      "main", "f", "7", " 12", "1.5", "a b", " ", ";", ",", "#", "$ ", "[x]", "\"", "'", "\\", "\n",
      "\r", "\t", "\x1b[0m", "\xff", "\xef\xbb\xbf", "é", "_[k]", "_[j]", "+0x1f", "--", "@[", ":",
      "std::map<int, void (*)(int)>::at", std::string(1, '\0'));
  return rc::gen::mapcat(rc::gen::inRange<std::size_t>(1, 4), [=](std::size_t count) {
    return rc::gen::map(rc::gen::container<Words>(count, piece), [](const Words& pieces) {
      std::string name;
      for (const std::string& part : pieces) name += part;
      return name;
    });
  });
}

std::vector<GivenSample> some_samples() {
  const auto stacks = rc::gen::mapcat(rc::gen::inRange<std::size_t>(1, 5), [](std::size_t depth) {
    return rc::gen::container<Words>(depth, names());
  });
  const auto sample = rc::gen::construct<GivenSample>(
      rc::gen::oneOf(names(), rc::gen::element<std::string>("", "worker")), stacks,
      rc::gen::elementOf(std::vector(kStates.begin(), kStates.end())),
      rc::gen::oneOf(rc::gen::inRange<std::int64_t>(1, 100),
                     rc::gen::inRange<std::int64_t>(1, (std::int64_t{1} << 53) + 2)),
      rc::gen::arbitrary<bool>());
  return *rc::gen::nonEmpty(
      rc::gen::container<std::vector<GivenSample>>(rc::gen::resize(rc::kNominalSize, sample)));
}

// The builder takes stacks as text, so frames are numbered, and get their names afterwards.
Recording recording_of(const std::vector<GivenSample>& samples, const std::string& path) {
  RecordingBuilder builder;
  std::map<std::string, int> tids;
  Words names;
  for (const GivenSample& sample : samples) {
    const auto [entry, is_new] = tids.emplace(sample.thread, tids.size() + 1);
    if (is_new) builder.thread(entry->second, sample.thread);
    std::string stack;
    for (const std::string& frame : sample.frames) {
      stack += (stack.empty() ? "" : ";") + std::to_string(names.size());
      names.push_back(frame);
    }
    builder.sample(entry->second, 0, sample.weight, stack, sample.state);
    if (!sample.wall) builder.batch().samples.back().event = "cycles";
  }
  for (LocationRow& row : builder.batch().locations) row.frames[0].name = names[raw(row.id)];
  for (StackRow& row : builder.batch().stacks) {
    for (FrameName& frame : row.frames) frame = names[std::stoul(std::string(frame.text()))];
  }
  Recording recording(builder.write(path));
  apply_selection(recording, {});
  return recording;
}

Weights weights_of(const std::vector<GivenSample>& samples, bool wall,
                   const std::function<std::string(std::string_view)>& spell) {
  Weights weights;
  for (const GivenSample& sample : samples) {
    if (sample.wall != wall) continue;
    std::string stack = sample.thread.empty() ? "" : spell(sample.thread) + ";";
    for (const std::string& frame : sample.frames) stack += spell(frame) + ";";
    stack.pop_back();
    weights[stack] += sample.weight;
  }
  return weights;
}

std::int64_t total_of(const Weights& weights) {
  std::int64_t total = 0;
  for (const auto& [stack, weight] : weights) total += weight;
  return total;
}

// Folded text cannot tell the spaces around a name from indentation.
Weights without_padding(const Weights& weights) {
  Weights trimmed;
  for (const auto& [stack, weight] : weights) {
    std::string names;
    for (const std::string_view name : split(stack, ';')) {
      if (!trim(name).empty()) names.append(names.empty() ? "" : ";").append(trim(name));
    }
    trimmed[names.empty() ? "[no stack]" : names] += weight;
  }
  return trimmed;
}

template <class Property>
void check(Property property) {
  setenv("RC_PARAMS", "seed=20240517 max_success=12 max_size=60", /*replace=*/0);
  EXPECT_TRUE(rc::check([&] {
    const ScratchDir dir;
    const std::vector<GivenSample> samples = some_samples();
    std::string bytes;
    property(samples, recording_of(samples, dir / "given.dwell"), bytes,
             [&](std::string_view piece) { bytes += piece; });
  }));
}

using Samples = const std::vector<GivenSample>&;

TEST(RoundTrip, PprofKeepsEveryStackThreadStateAndEvent) {
  check([](Samples samples, const Recording& given, std::string& bytes, const WriteBytes& write) {
    write_pprof(given, {}, write);
    const Imported back = Imported::of_bytes(bytes);
    for (const bool wall : {true, false}) {
      Weights weights = back.folded(wall ? "wall" : "cycles");
      std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
      RC_ASSERT(weights == weights_of(samples, wall, valid_utf8));
    }
    const std::string by_state =
        "SELECT string_agg(t::VARCHAR, ' ' ORDER BY t) FROM (SELECT tid, event, state, sum(weight) "
        "FROM samples WHERE weight > 0 GROUP BY ALL) t";
    RC_ASSERT(back.answer(by_state) == std::string(given.query(by_state).text(0, 0)));
    RC_ASSERT(back.losses() == "");
  });
}

TEST(RoundTrip, FoldedStacksKeepEveryWeight) {
  check([](Samples samples, const Recording& given, std::string& bytes, const WriteBytes& write) {
    // The format cannot tell a lone frame such as "$ ls" from a prompt, a comment or a title.
    RC_PRE(std::ranges::none_of(samples, [](const GivenSample& sample) {
      return sample.thread.empty() && sample.frames.size() == 1;
    }));
    const Profile profile(given, Detail::function, /*find_idle=*/false);
    write_folded(profile, write);
    const Imported back = Imported::of_bytes(bytes);
    const Weights expected =
        weights_of(samples, profile.event().is_wall(), [](std::string_view name) {
          std::string text = printable(name);
          std::replace(text.begin(), text.end(), ';', ':');
          return text;
        });
    RC_ASSERT(total_of(back.folded()) == total_of(expected));
    RC_ASSERT(back.folded() == without_padding(expected));
    RC_ASSERT(back.losses() == "");
  });
}

TEST(RoundTrip, ParquetSumsAgree) {
  DWELL_SKIP_FOR(lack_of_duckdb());
  check([](Samples samples, const Recording& given, std::string& bytes, const WriteBytes& write) {
    write_parquet(given, {}, std::nullopt, write);
    const ScratchDir dir;
    dir.write("out.parquet", bytes);
    const std::string answer = duckdb_answer(
        dir.path(),
        "SELECT lower(hex(concat(nullif(thread, '') || ';', array_to_string(frames, ';')))) "
        "|| ' ' || sum(weight) FROM 'out.parquet' WHERE event = 'wall' "
        "GROUP BY concat(nullif(thread, '') || ';', array_to_string(frames, ';')) ORDER BY 1");
    std::string expected;
    for (const auto& [stack, weight] : weights_of(samples, true, valid_utf8)) {
      expected += to_hex(std::as_bytes(std::span(stack))) + " " + std::to_string(weight) + "\n";
    }
    RC_ASSERT(answer == std::string(trim(expected)));
  });
}

TEST(RoundTrip, PerfettoSumsAgree) {
  DWELL_SKIP_FOR(lack_of_protoc());
  check([](Samples samples, const Recording& given, std::string& bytes, const WriteBytes& write) {
    write_perfetto(given, {}, write);
    const Decoded trace = decode_perfetto(bytes);
    for (const bool wall : {true, false}) {
      RC_ASSERT(total_of(perfetto_stacks(trace, wall ? "wall" : "cycles")) ==
                total_of(weights_of(samples, wall, valid_utf8)));
    }
  });
}

}  // namespace
}  // namespace dwell::test
