#include <fmt/core.h>
#include <zstd.h>

#include <cmath>
#include <memory>
#include <protozero/pbf_reader.hpp>

#include "base/ids.h"
#include "base/text.h"
#include "upload/buckets.h"
#include "upload/codec.h"
#include "upload/fields.h"
#include "upload/identity.h"

namespace dwell::upload {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// A field that comes with another type than its own is skipped, like one that is not known.
constexpr std::uint32_t number(std::uint32_t tag) {
  return protozero::tag_and_type(tag, Wire::varint);
}
constexpr std::uint32_t fixed(std::uint32_t tag) {
  return protozero::tag_and_type(tag, Wire::fixed64);
}
constexpr std::uint32_t bytes(std::uint32_t tag) {
  return protozero::tag_and_type(tag, Wire::length_delimited);
}

[[noreturn]] void malformed(std::string_view how) {
  throw Refusal(Refusal::Why::malformed, fmt::format("the upload is malformed: {}", how),
                "send it with dwell agent or dwell push");
}

void require(bool holds, std::string_view otherwise) {
  if (!holds) malformed(otherwise);
}

void limit(std::size_t amount, std::size_t most, std::string_view what, const char* remedy) {
  if (amount <= most) return;
  throw Refusal(Refusal::Why::too_large, fmt::format("the upload has more than {} {}", most, what),
                remedy);
}

constexpr const char* kSendLess = "send a part of it, with --from and --to or --pid";

std::string unpack(std::string_view body, const UploadLimits& limits) {
  limit(body.size(), limits.body_bytes, "bytes", kSendLess);
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                        ZSTD_freeDCtx);
  // The size that a frame declares may refuse it at once, and is otherwise not believed.
  const auto declared = ZSTD_getFrameContentSize(body.data(), body.size());
  require(declared != ZSTD_CONTENTSIZE_ERROR, "it is not compressed with zstd");
  const auto check_size = [&](std::size_t size) {
    limit(size, limits.unpacked_bytes, "bytes when unpacked", kSendLess);
  };
  if (declared != ZSTD_CONTENTSIZE_UNKNOWN) check_size(declared);
  std::string message;
  ZSTD_inBuffer in{body.data(), body.size(), 0};
  for (std::size_t wanted = 1; wanted != 0;) {
    const std::size_t done = message.size();
    message.resize(std::min(std::max(2 * done, 8 * body.size()), limits.unpacked_bytes + 1));
    ZSTD_outBuffer out{message.data(), message.size(), done};
    wanted = ZSTD_decompressStream(context.get(), &out, &in);
    require(ZSTD_isError(wanted) == 0, "its compression is damaged");
    require(wanted == 0 || out.pos == out.size, "it is cut short");
    check_size(out.pos);
    message.resize(out.pos);
  }
  require(in.pos == in.size, "bytes follow its end");
  return message;
}

class MessageReader {
 public:
  explicit MessageReader(const UploadLimits& limits) : limits_(limits) {}

  Upload read(pbf_reader in) {
    require(in.next() && in.tag_and_type() == number(field::top::version), "it has no version");
    check_version(in.get_uint32());
    while (in.next()) {
      switch (in.tag_and_type()) {
        case bytes(field::top::labels): read_label(in.get_message(), upload_.labels); break;
        case number(field::top::start): upload_.start = time(in); break;
        case number(field::top::dur): upload_.dur = time(in); break;
        case bytes(field::top::origin): upload_.origin = text(in); break;
        case bytes(field::top::source): upload_.source = text(in); break;
        case bytes(field::top::frames): read_frame(in.get_message(), add_to(upload_.frames)); break;
        case bytes(field::top::stacks): read_stack(in.get_message(), add_to(upload_.stacks)); break;
        case bytes(field::top::series):
          read_series(in.get_message(), add_to(upload_.series));
          break;
        case bytes(field::top::losses): read_loss(in.get_message(), add_to(upload_.losses)); break;
        case bytes(field::top::flights):
          read_flight(in.get_message(), add_to(upload_.flights));
          break;
        default: in.skip();
      }
    }
    limit(upload_.series.size(), limits_.series, "series", kSendLess);
    limit(upload_.losses.size(), limits_.losses, "kinds of loss", kSendLess);
    for (const Series& series : upload_.series) check(series);
    return std::move(upload_);
  }

 private:
  static void check_version(std::uint32_t version) {
    require(version > 0, "it has no version");
    if (version <= kUploadVersion) return;
    throw Refusal(Refusal::Why::newer,
                  fmt::format("the upload has format version {}, and this dwell reads up to {}",
                              version, kUploadVersion),
                  "upgrade the servers before the agents");
  }

  // A few bytes can ask for a large object, or for one long name many times.
  void spend(std::size_t size) {
    limit(spent_ += size, limits_.unpacked_bytes, "bytes when unpacked", kSendLess);
  }

  template <class Item>
  Item& add_to(std::vector<Item>& items) {
    spend(sizeof(Item));
    return items.emplace_back();
  }

  std::string text(pbf_reader& in) {
    const protozero::data_view view = in.get_view();
    std::string valid = valid_utf8({view.data(), view.size()});
    spend(valid.size());
    return valid;
  }

  static Nanos time(pbf_reader& in) {
    const Nanos value = in.get_int64();
    require(value >= 0 && value <= kLargestTime, "a time is out of range");
    return value;
  }

  template <class Enum>
  static Enum one_of(pbf_reader& in, Enum last) {
    const std::uint64_t value = in.get_uint64();
    require(value <= static_cast<std::uint64_t>(last), "a state or a kind of waker is not known");
    return static_cast<Enum>(value);
  }

  void read_label(pbf_reader in, Labels& labels) {
    std::string key;
    std::string value;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case bytes(field::label::key): key = text(in); break;
        case bytes(field::label::value): value = text(in); break;
        default: in.skip();
      }
    }
    require(!key.empty(), "a label has no key");
    limit(key.size() + value.size(), limits_.label_bytes, "bytes in a label", "a shorter --label");
    spend(sizeof(Labels::value_type));
    labels[key] = std::move(value);
    limit(labels.size(), limits_.labels, "labels", "fewer of --label");
  }

  void read_frame(pbf_reader in, StackFrame& frame) {
    while (in.next()) {
      switch (in.tag_and_type()) {
        case bytes(field::frame::name): frame.name = text(in); break;
        case bytes(field::frame::build_id): frame.build_id = text(in); break;
        case number(field::frame::address): frame.address = in.get_uint64(); break;
        default: in.skip();
      }
    }
    // The server makes file names and URLs of it.
    constexpr std::size_t kLongestBuildId = 128;
    require(frame.build_id.size() <= kLongestBuildId &&
                frame.build_id.find_first_not_of("0123456789abcdef") == std::string::npos,
            "a build id is not hexadecimal");
  }

  void read_stack(pbf_reader in, Stack& stack) {
    while (in.next(field::stack::frames, Wire::length_delimited)) {
      const auto places = in.get_packed_uint32();
      const std::size_t depth = stack.size() + places.size();
      limit(depth, limits_.stack_depth, "frames in a stack", kSendLess);
      if (stack.empty()) stack.reserve(depth);
      std::size_t text_bytes = 0;  // The stores spell each stack out.
      for (const std::uint32_t place : places) {
        require(place < upload_.frames.size(), "a stack has a frame that it does not define");
        const StackFrame& frame = upload_.frames[place];
        text_bytes += sizeof place + frame.name.size() + frame.build_id.size();
        stack.push_back(place);
      }
      spend(text_bytes);
    }
  }

  void read_sum(pbf_reader in, StackSum& sum) {
    protozero::iterator_range<pbf_reader::const_uint32_iterator> buckets;
    protozero::iterator_range<protozero::const_fixed_iterator<double>> counts;
    protozero::iterator_range<pbf_reader::const_int64_iterator> weights;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case number(field::sum::stack): sum.stack = in.get_uint32(); break;
        case number(field::sum::state): sum.state = one_of(in, State::unknown); break;
        case number(field::sum::for_work): sum.for_work = in.get_uint64() != 0; break;
        case number(field::sum::weight): sum.weight = in.get_sint64(); break;
        case number(field::sum::longest): sum.longest = time(in); break;
        case bytes(field::sum::buckets): buckets = in.get_packed_uint32(); break;
        case bytes(field::sum::counts): counts = in.get_packed_double(); break;
        case bytes(field::sum::weights): weights = in.get_packed_int64(); break;
        default: in.skip();
      }
    }
    require(sum.weight >= -kLargestTime && sum.weight <= kLargestTime, "a weight is out of range");
    __int128 rest = sum.weight;
    for (const std::uint32_t bucket : buckets) {
      require(!counts.empty() && !weights.empty(), "a histogram's lists differ in length");
      require(bucket < kBuckets && (sum.bands.empty() || bucket > sum.bands.back().bucket),
              "a histogram's buckets are out of range or of order");
      const Band band{static_cast<std::uint8_t>(bucket), counts.front(), weights.front()};
      require(std::abs(band.count) <= static_cast<double>(kLargestTime), "a count is out of range");
      require(band.weight >= -kLargestTime && band.weight <= kLargestTime,
              "a weight is out of range");
      rest -= band.weight;
      add_to(sum.bands) = band;
      counts.drop_front();
      weights.drop_front();
    }
    require(counts.empty() && weights.empty(), "a histogram's lists differ in length");
    require(sum.bands.empty() || rest == 0, "a histogram does not add up");
  }

  void read_wait(pbf_reader in, LongWait& wait) {
    wait.ended = false;  // A writer may leave out what is zero.
    wait.state = State::running;
    while (in.next()) {
      switch (in.tag_and_type()) {
        case fixed(field::wait::id): wait.id = in.get_fixed64(); break;
        case number(field::wait::ts): wait.ts = time(in); break;
        case number(field::wait::dur): wait.dur = time(in); break;
        case number(field::wait::ended): wait.ended = in.get_uint64() != 0; break;
        case number(field::wait::state): wait.state = one_of(in, State::unknown); break;
        case number(field::wait::pid): wait.pid = in.get_int32(); break;
        case number(field::wait::tid): wait.tid = in.get_int32(); break;
        case bytes(field::wait::thread): wait.thread = text(in); break;
        case bytes(field::wait::syscall): wait.syscall = text(in); break;
        case number(field::wait::stack): wait.stack = in.get_uint32(); break;
        case number(field::wait::waker_kind): wait.waker_kind = one_of(in, WakerKind::irq); break;
        case number(field::wait::waker_tid): wait.waker_tid = in.get_int32(); break;
        case bytes(field::wait::waker_thread): wait.waker_thread = text(in); break;
        case number(field::wait::waker_stack): wait.waker_stack = in.get_uint32(); break;
        case number(field::wait::maybe_idle): wait.maybe_idle = in.get_uint64() != 0; break;
        default: in.skip();
      }
    }
  }

  void read_series(pbf_reader in, Series& series) {
    while (in.next()) {
      switch (in.tag_and_type()) {
        case bytes(field::series::labels): read_label(in.get_message(), series.labels); break;
        case bytes(field::series::event): series.event = text(in); break;
        case bytes(field::series::unit): series.unit = text(in); break;
        case number(field::series::observed): series.observed = time(in); break;
        case bytes(field::series::sums): read_sum(in.get_message(), add_to(series.sums)); break;
        case bytes(field::series::long_waits):
          read_wait(in.get_message(), add_to(series.long_waits));
          break;
        default: in.skip();
      }
    }
  }

  void read_loss(pbf_reader in, LossCount& loss) {
    while (in.next()) {
      switch (in.tag_and_type()) {
        case bytes(field::loss::cause): loss.cause = text(in); break;
        case number(field::loss::count): loss.count = time(in); break;
        default: in.skip();
      }
    }
  }

  static void read_flight(pbf_reader in, Flight& flight) {
    while (in.next()) {
      switch (in.tag_and_type()) {
        case fixed(field::flight::wait_id): flight.wait_id = in.get_fixed64(); break;
        case bytes(field::flight::recording): flight.bytes = in.get_bytes(); break;
        default: in.skip();
      }
    }
  }

  void check(const Series& series) {
    spend(upload_.labels.size() * sizeof(Labels::value_type));  // They are stored for each series.
    limit(series.labels.size() + upload_.labels.size(), limits_.labels, "labels",
          "fewer of --label");
    const auto check_stack = [&](std::uint32_t stack) {
      require(stack < upload_.stacks.size(), "it uses a stack that it does not define");
    };
    for (const StackSum& sum : series.sums) check_stack(sum.stack);
    for (const LongWait& wait : series.long_waits) {
      check_stack(wait.stack);
      if (wait.waker_stack) check_stack(*wait.waker_stack);
    }
  }

  const UploadLimits& limits_;
  std::size_t spent_ = 0;
  Upload upload_;
};

UploadId id_of_pushed(const Upload& upload) {
  return id_of(fmt::format("{} {} {}", raw(hash_of(upload.labels)), upload.start, upload.source));
}

}  // namespace

Decoded decode(std::string_view body, const UploadLimits& limits) {
  const std::string message = unpack(body, limits);
  try {
    Upload upload = MessageReader(limits).read(pbf_reader(message));
    const UploadId id = upload.source.empty() ? id_of(message) : id_of_pushed(upload);
    return {id, std::move(upload)};
  } catch (const protozero::exception& error) {
    malformed(error.what());
  }
}

}  // namespace dwell::upload
