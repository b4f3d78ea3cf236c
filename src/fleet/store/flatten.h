// Turns an upload into rows.
#pragma once

#include <mutex>
#include <unordered_set>

#include "fleet/store/rows.h"
#include "upload/codec.h"

namespace dwell::fleet {

// The texts and series that this server has lately written to a shard, and need not write again.
// Any thread may use it.
class Written {
 public:
  // It forgets all every few days, so that what is in use is never old enough to be removed.
  std::vector<bool> has(std::span<const Hash> hashes, Nanos now);
  void add(const UploadRows& rows);

 private:
  std::mutex mutex_;
  std::unordered_set<Hash> hashes_;
  Nanos since_ = 0;
};

// An upload with its times on the server's clock. It has a host label.
struct Accepted {
  upload::UploadId id;
  Nanos sent = 0;  // Its start as it came.
  upload::Upload upload;
};

UploadRows flatten(const Accepted& accepted, Written& written, Nanos now);

// A stack as `texts` holds it: a JSON array, in which a frame without a name is an array of its
// stand-in, build id and address.
std::vector<upload::StackFrame> frames_in(std::string_view text);
// A flight recording as `flights` holds it: in zstd, and then in hex.
std::string flight_in(std::string_view text);

}  // namespace dwell::fleet
