// What agents, `push` and the fleet commands agree on with a server. See docs/fleet-api.md.
#pragma once

namespace dwell::upload {

// POST, with encode()'s bytes. The reply's status says what to do with them:
//   200        they are durable, now or from an earlier try: forget them
//   413, 422   they will never be taken: drop them, and count that
//   any other  keep them and try again, no sooner than any Retry-After says
inline constexpr const char* kUploadPath = "/upload";

// What the clock behind Upload::start reads as the request leaves, in nanoseconds. The server moves
// the upload by the difference from its own. Without it, the upload's times are taken as they are.
inline constexpr const char* kClockHeader = "dwell-clock";

// GET or POST, followed by a route's name.
inline constexpr const char* kQuestionPath = "/api/";

}  // namespace dwell::upload
