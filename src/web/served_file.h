// A recording that the server has open, with what routes have worked out about it.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "store/recording.h"

namespace dwell {

class ServedFile {
 public:
  explicit ServedFile(Recording recording) : recording_(std::move(recording)) {}

  // Only for path() and sibling(): all requests share it.
  const Recording& recording() const { return recording_; }

  // The file's one object of this type, made on first use as Index(const Recording&). That
  // recording has the analysis views and no filter, and is valid only in the constructor. Other
  // callers wait meanwhile, and a client that leaves does not stop the work. If it throws, the next
  // caller tries again. Many threads use the object at once.
  template <class Index>
  const Index& index() const {
    return *static_cast<const Index*>(find_or_build(typeid(Index), [](const Recording& whole) {
      return std::shared_ptr<const void>(std::make_shared<const Index>(whole));
    }));
  }

  // Makes the queries of unfinished indexes throw.
  void close() { closing_ = true; }

 private:
  using Build = std::function<std::shared_ptr<const void>(const Recording&)>;
  struct Slot {
    std::mutex building;
    std::shared_ptr<const void> index;
  };
  const void* find_or_build(std::type_index type, const Build& build) const;

  Recording recording_;
  std::atomic<bool> closing_ = false;
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, Slot> slots_;
};

}  // namespace dwell
