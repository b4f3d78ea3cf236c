#include "upload/codec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "support/process.h"
#include "support/scratch.h"
#include "upload/buckets.h"
#include "upload/identity.h"

namespace dwell::upload {
namespace {

using testing::HasSubstr;

Upload example() {
  const LongWait wait{.id = 9,
                      .ts = 5,
                      .dur = 2 * kSecond,
                      .ended = false,
                      .state = State::blocked,
                      .pid = 3,
                      .tid = 4,
                      .thread = "w",
                      .syscall = "futex",
                      .stack = 2,
                      .waker_kind = WakerKind::thread,
                      .waker_tid = 6,
                      .waker_thread = "h",
                      .waker_stack = 0,
                      .maybe_idle = true};
  return {.labels = {{"host", "a"}, {"empty", ""}},
          .start = 1'700'000'000 * kSecond,
          .dur = 60 * kSecond,
          .origin = "run 1",
          .frames = {{"main"}, {"work"}, {"app+0x10", "ab12", 0x10}},
          .stacks = {{0, 1}, {}, {0, 2}},
          .series = {{.labels = {{"executable", "app"}},
                      .observed = 59 * kSecond,
                      .sums = {{.stack = 0, .weight = -7},
                               {2, State::sleeping, true, 30, {{3, 1.5, 10}, {9, 2, 20}}, 11}},
                      .long_waits = {wait}}},
          .losses = {{"full", 2}},
          .flights = {{9, std::string("\0\xff", 2)}}};
}

std::string refusal_of(const std::string& body, const UploadLimits& limits = {}) {
  try {
    decode(body, limits);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "taken";
}

std::string refusal_after(const std::function<void(Upload&)>& change,
                          const UploadLimits& limits = {}) {
  Upload upload = example();
  change(upload);
  return refusal_of(encode(upload), limits);
}

// Runs a shell command with the format's definition as "$1", and the bytes as its input.
std::string through(const std::string& command, const std::string& bytes) {
  const test::ScratchDir folder;
  const auto result = test::run({"sh", "-c", "cd \"$1\"; <\"$2\" " + command, "sh",
                                 test::source_path("src/upload"), folder.write("in", bytes)});
  EXPECT_EQ(result.err, "");
  return result.out;
}

constexpr const char* kEncode = "protoc --encode=dwell.Upload upload.proto | zstd";

TEST(UploadCodec, GivesBackWhatItWasGiven) {
  EXPECT_EQ(decode(encode(example())).upload, example());
}

TEST(UploadCodec, AgreesWithItsDefinition) {
  const std::string text =
      through("zstd -d | protoc --decode=dwell.Upload upload.proto", encode(example()));
  EXPECT_THAT(text, HasSubstr("state: BLOCKED"));
  EXPECT_EQ(decode(through(kEncode, text)).upload, example());
}

TEST(UploadCodec, TheIdFollowsContentAndLabelsAndNotTheCompression) {
  const std::string body = encode(example());
  EXPECT_EQ(decode(through("zstd -d | zstd -19", body)).id, decode(body).id);
  Upload other = example();
  other.labels["host"] = "b";
  EXPECT_NE(decode(encode(other)).id, decode(body).id);
}

TEST(UploadCodec, ASourceStandsForTheContentInTheId) {
  Upload upload = example();
  upload.source = "digest";
  const Decoded first = decode(through(
      kEncode, through("zstd -d | protoc --decode=dwell.Upload upload.proto", encode(upload))));
  EXPECT_EQ(first.upload, upload);
  upload.frames[0].name = "renamed";
  EXPECT_EQ(decode(encode(upload)).id, first.id);
  upload.labels["host"] = "b";
  EXPECT_NE(decode(encode(upload)).id, first.id);
}

TEST(UploadCodec, RefusesWhatIsCutOrInconsistent) {
  const std::string body = encode(example());
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THAT(refusal_of(body.substr(0, size)), HasSubstr("malformed")) << size;
  }
  EXPECT_THAT(refusal_of(body + "x"), HasSubstr("follow its end"));
  EXPECT_THAT(refusal_of(through(kEncode, "version: 2")), HasSubstr("format version 2"));
  EXPECT_THAT(refusal_of(through(kEncode, "version: 1 stacks { frames: 0 }")),
              HasSubstr("does not define"));
  EXPECT_THAT(refusal_after([](Upload& u) { u.series[0].sums[0].stack = 3; }),
              HasSubstr("does not define"));
  EXPECT_THAT(refusal_after([](Upload& u) { u.series[0].sums[1].weight = 31; }),
              HasSubstr("does not add up"));
  EXPECT_THAT(refusal_after([](Upload& u) { u.dur = -1; }), HasSubstr("out of range"));
  EXPECT_THAT(refusal_after([](Upload& u) { u.frames[2].build_id = "../x"; }),
              HasSubstr("not hexadecimal"));
}

TEST(UploadCodec, HoldsToItsLimits) {
  const std::string body = encode(example());
  EXPECT_THAT(refusal_of(body, {.body_bytes = 10}), HasSubstr("more than 10 bytes"));
  EXPECT_THAT(refusal_of(body, {.stack_depth = 1}), HasSubstr("1 frames in a stack"));
  EXPECT_THAT(refusal_of(body, {.labels = 2}), HasSubstr("2 labels"));
  EXPECT_THAT(refusal_of(body, {.label_bytes = 6}), HasSubstr("6 bytes in a label"));
  const UploadLimits small{.unpacked_bytes = 100'000};
  EXPECT_THAT(refusal_of(through("zstd", std::string(200'000, 'x')), small), HasSubstr("unpacked"));
  const auto repeat_a_name = [](Upload& u) {
    u.frames[0].name.assign(1000, 'x');
    u.stacks[1].assign(200, 0);
  };
  EXPECT_THAT(refusal_after(repeat_a_name, small), HasSubstr("unpacked"));
}

TEST(UploadCodec, AStackHasOneIdentity) {
  // Stores hold these, so the function may never change.
  const Hash main = hash_of(StackFrame{"main"});
  EXPECT_EQ(hash_of(std::array{main, hash_of(StackFrame{"work"})}), Hash{0x7f4f44bfeb3c66a2});
  EXPECT_EQ(hash_of(StackFrame{"app+0x10", "ab", 16}), hash_of(StackFrame{"copy+0x10", "ab", 16}));
  EXPECT_NE(hash_of(StackFrame{"app+0x10", "ab", 16}), hash_of(StackFrame{"app+0x10", "cd", 16}));
}

TEST(UploadCodec, RoundLengthsBeginABucket) {
  for (const Nanos dur : {kMicrosecond, 50 * kMicrosecond, 250 * kMillisecond, 60 * kSecond}) {
    EXPECT_EQ(bucket_start(bucket_of(dur)), dur);
    EXPECT_EQ(bucket_of(dur - 1), bucket_of(dur) - 1);
  }
  EXPECT_EQ(bucket_of(0), 0);
  EXPECT_EQ(bucket_of(1'000'000 * kSecond), kBuckets - 1);
}

}  // namespace
}  // namespace dwell::upload
