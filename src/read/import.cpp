#include "read/import.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>

namespace dwell {
namespace {

auto parts_of(const NamedFrame& frame) {
  return std::tie(frame.address, frame.line, frame.kernel, frame.name, frame.module, frame.build_id,
                  frame.file);
}

std::size_t hash_of(const NamedFrame& frame) {
  constexpr std::size_t kOdd = 0x9e3779b97f4a7c15;
  std::size_t hash = raw(frame.address.value_or(FileAddress{})) * kOdd + frame.line;
  for (const std::string* text : {&frame.name, &frame.module, &frame.build_id, &frame.file}) {
    hash = hash * kOdd + std::hash<std::string>{}(*text);
  }
  return hash;
}

}  // namespace

const NamedFrame* FrameTable::intern(NamedFrame frame) {
  const std::size_t hash = hash_of(frame);
  for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
    if (parts_of(*at->second) == parts_of(frame)) return at->second;
  }
  return by_hash_.emplace(hash, &frames_.emplace_back(std::move(frame)))->second;
}

void Problems::count(std::string_view what, const std::function<std::string()>& place,
                     std::string_view remedy) {
  auto found = by_kind_.find(what);
  if (found == by_kind_.end()) {
    Loss loss{.cause = fmt::format("{}, first at {}", what, place()),
              .remedy = std::string(remedy)};
    found = by_kind_.emplace(what, std::move(loss)).first;
  }
  ++found->second.count;
}

void Problems::report(Sink& sink) const {
  for (const auto& entry : by_kind_) sink.on(entry.second);
}

Import::Import(Sink& sink, std::function<void(std::optional<double>)> tick)
    : sink_(sink), tick_(std::move(tick)) {}

}  // namespace dwell
