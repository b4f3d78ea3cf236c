#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "model/pprof_fields.h"
#include "read/corpus.h"
#include "read/imported.h"
#include "support/process.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;
using namespace pprof;
using Weights = std::map<std::string, std::int64_t>;

// Writes a profile as Go does, with the strings last. Repeated integers are not packed.
class ProfileBytes {
 public:
  using Fields = std::vector<std::pair<std::uint32_t, std::int64_t>>;

  std::int64_t text(const std::string& string) {
    strings_.push_back(string);
    return static_cast<std::int64_t>(strings_.size() - 1);
  }
  // `inner` are its messages, all with the number `inner_number`.
  ProfileBytes& add(std::uint32_t number, const Fields& fields, std::uint32_t inner_number = 0,
                    const std::vector<Fields>& inner = {}) {
    std::string message = encode(fields);
    for (const Fields& part : inner) {
      protozero::pbf_writer(message).add_message(inner_number, encode(part));
    }
    protozero::pbf_writer(bytes_).add_message(number, message);
    return *this;
  }
  ProfileBytes& type(const std::string& name, const std::string& unit) {
    return add(profile::kSampleType,
               {{value_type::kType, text(name)}, {value_type::kUnit, text(unit)}});
  }
  // A location, with a function of the same id.
  ProfileBytes& place(std::int64_t id, const std::string& name) {
    add(profile::kFunction, {{function::kId, id}, {function::kName, text(name)}});
    return add(profile::kLocation, {{location::kId, id}}, location::kLine,
               {{{line::kFunctionId, id}}});
  }
  ProfileBytes& sample(const std::vector<std::int64_t>& locations,
                       const std::vector<std::int64_t>& values,
                       const std::vector<Fields>& labels = {}) {
    Fields fields;
    for (const std::int64_t id : locations) fields.emplace_back(sample::kLocationId, id);
    for (const std::int64_t value : values) fields.emplace_back(sample::kValue, value);
    return add(profile::kSample, fields, sample::kLabel, labels);
  }

  std::string without_strings() const { return bytes_; }
  Imported read() const {
    std::string bytes = bytes_;
    for (const std::string& string : strings_) {
      protozero::pbf_writer(bytes).add_string(profile::kStringTable, string);
    }
    return Imported::of_bytes(bytes);
  }

 private:
  static std::string encode(const Fields& fields) {
    std::string bytes;
    for (const auto& [number, value] : fields)
      protozero::pbf_writer(bytes).add_int64(number, value);
    return bytes;
  }

  std::string bytes_;
  std::vector<std::string> strings_{""};
};

TEST(PprofReader, TheCorpusGivesItsTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("pprof")) {
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.format(), "pprof") << name;
    CorpusFacts found;
    const Result totals = file.recording().query(
        "SELECT printf('total[%s/%s]', event, value), sum(weight)::VARCHAR FROM samples "
        "LEFT JOIN meta ON key = 'unit:' || event GROUP BY ALL");
    for (std::size_t row = 0; row < totals.rows(); ++row) {
      found.emplace(totals.text(row, 0), totals.text(row, 1));
    }
    EXPECT_EQ(found, facts) << name;
  }
}

// The fixture is from Go's runtime. Its program, which sets the rate to every allocation, calls
// allocate(1 << 20) three times from large() and allocate(4096) eight times from small().
TEST(PprofReader, AHeapProfileOfGoHasFourEventsAndInlinedCalls) {
  const Imported file = Imported::of_file(fixture_path("go-heap.pb.gz"));
  EXPECT_EQ(
      file.answer("SELECT event, frames[-2], sum(weight), any_value(labels) FROM samples JOIN "
                  "stacks USING (stack_id) WHERE frames[-1] = 'main.allocate' AND "
                  "event LIKE 'alloc%' GROUP BY ALL ORDER BY ALL"),
      R"(alloc_objects main.large 3 {"bytes":1048576} | )"
      R"(alloc_objects main.small 8 {"bytes":4096} | )"
      R"(alloc_space main.large 3145728 {"bytes":1048576} | )"
      R"(alloc_space main.small 32768 {"bytes":4096})");
  EXPECT_EQ(file.number("SELECT count(DISTINCT event) FROM samples"), 4);
  EXPECT_THAT(run_dwell({"report", fixture_path("go-heap.pb.gz")}).out,
              testing::AllOf(HasSubstr("Event: alloc_space, 3.2 MB"), HasSubstr("← main.large")));
}

TEST(PprofReader, NegativeAndZeroValuesAreKept) {
  const Imported file = ProfileBytes()
                            .type("objects", "count")
                            .type("wall", "nanoseconds")
                            .type("objects", "bytes")
                            .place(1, "main")
                            .place(900, "grow")
                            .sample({900, 1}, {-3, 5, 0})
                            .sample({}, {4, -1, 2})
                            .read();
  EXPECT_EQ(file.folded("objects"), (Weights{{"main;grow", -3}, {"[no stack]", 4}}));
  EXPECT_EQ(
      file.answer("SELECT event, count(*), sum(weight) FROM samples GROUP BY ALL ORDER BY ALL"),
      "objects 2 1 | objects_bytes 2 2 | wall_nanoseconds 2 4");
  EXPECT_EQ(file.recording().meta("main_event"), "objects_bytes");
}

TEST(PprofReader, OtherToolsLabelsMakeThreads) {
  ProfileBytes bytes;
  const auto named = [&](const std::string& key, const std::string& value) {
    return ProfileBytes::Fields{{label::kKey, bytes.text(key)}, {label::kStr, bytes.text(value)}};
  };
  bytes.type("cpu", "nanoseconds").place(1, "f");
  bytes.sample({1}, {1}, {named("thread_id", "41"), named("thread_name", "io")});
  bytes.sample({1}, {2}, {named("thread name", "a"), named("state", "draining")});
  bytes.sample({1}, {4}, {named("thread name", "b"), named("state", "blocked")});
  bytes.sample({1}, {8}, {named("thread_id", "41"), named("thread_name", "io")});
  EXPECT_EQ(
      bytes.read().answer("SELECT name, threads.tid, state, sum(weight), any_value(labels) FROM "
                          "samples JOIN threads USING (thread_id) GROUP BY ALL ORDER BY ALL"),
      R"(a 0 running 2 {"state":"draining","thread name":"a"} | )"
      R"(b 0 blocked 4 {"thread name":"b"} | )"
      R"(io 41 running 9 {"thread_id":"41","thread_name":"io"})");
}

TEST(PprofReader, FramesWithoutNamesGoByModuleAndOffset) {
  ProfileBytes bytes;
  bytes.type("samples", "count").sample({1, 2, 3}, {1});
  bytes.add(profile::kMapping, {{mapping::kId, 1},
                                {mapping::kMemoryStart, 0x7000},
                                {mapping::kMemoryLimit, 0x8000},
                                {mapping::kFileOffset, 0x1000},
                                {mapping::kFilename, bytes.text("/lib/libx.so")}});
  bytes.add(profile::kMapping,
            {{mapping::kId, 2}, {mapping::kFilename, bytes.text("[kernel.kallsyms]")}});
  bytes.add(profile::kFunction,
            {{function::kId, 1}, {function::kSystemName, bytes.text("vfs_read")}});
  bytes.add(profile::kLocation, {{location::kId, 1}, {location::kMappingId, 2}}, location::kLine,
            {{{line::kFunctionId, 1}}});
  bytes.add(profile::kLocation,
            {{location::kId, 2}, {location::kMappingId, 1}, {location::kAddress, 0x7020}});
  bytes.add(profile::kLocation, {{location::kId, 3}, {location::kAddress, 0xbeef}});
  EXPECT_EQ(bytes.read().folded(), (Weights{{"0xbeef;libx.so+0x1020;vfs_read_[k]", 1}}));
}

TEST(PprofReader, AnUnknownProcessKeepsItsAddresses) {
  ProfileBytes bytes;
  const ProfileBytes::Fields pid{{label::kKey, bytes.text("pid")}, {label::kNum, -1}};
  bytes.type("samples", "count").sample({1}, {5}, {pid});
  bytes.add(profile::kMapping, {{mapping::kId, 1},
                                {mapping::kMemoryStart, 0x1000},
                                {mapping::kMemoryLimit, 0x2000},
                                {mapping::kFilename, bytes.text("/nowhere/app")},
                                {mapping::kBuildId, bytes.text("abcd")}});
  bytes.add(profile::kLocation,
            {{location::kId, 1}, {location::kMappingId, 1}, {location::kAddress, 0x1010}});
  EXPECT_EQ(bytes.read().folded(), (Weights{{"app+0x10", 5}}));
}

TEST(PprofReader, BadSamplesAreCountedWithTheirPlace) {
  const Imported file = ProfileBytes()
                            .type("samples", "count")
                            .sample({1}, {1, 2})
                            .sample({1}, {4})
                            .sample({7, 1}, {8})
                            .place(1, "f")
                            .read();
  EXPECT_EQ(file.folded(), (Weights{{"f", 4}, {"f;[unknown]", 8}}));
  EXPECT_THAT(file.losses(), testing::AllOf(HasSubstr("unreadable samples, first at byte 8: 1"),
                                            HasSubstr("a location that the file lacks")));
}

TEST(PprofReader, AFileThatIsCutBeforeItsStringsKeepsItsWeights) {
  std::string bytes = ProfileBytes()
                          .type("samples", "count")
                          .place(1, "f")
                          .sample({1}, {4})
                          .sample({1}, {8})
                          .without_strings();
  const Imported between = Imported::of_bytes(bytes);
  EXPECT_EQ(between.folded("value_1"), (Weights{{"[unknown]", 12}}));
  EXPECT_THAT(between.losses(), HasSubstr("cut short"));
  bytes.pop_back();
  const Imported within = Imported::of_bytes(bytes);
  EXPECT_EQ(within.folded("value_1"), (Weights{{"[unknown]", 4}}));
  EXPECT_THAT(within.losses(), HasSubstr("cut short"));
}

}  // namespace
}  // namespace dwell::test
