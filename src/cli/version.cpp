#include "cli/version.h"

#include <fmt/core.h>

#include "base/embedded.h"
#include "base/text.h"
#include "fleet/store/tables.h"
#include "store/schema.h"
#include "upload/codec.h"

DWELL_EMBEDDED(commit)

namespace dwell {

std::string version_line() {
  return fmt::format("dwell {} (commit {}, file format {}, upload format {}, fleet schema {})\n",
                     DWELL_VERSION, trim(embedded_commit()), kFormatVersion, upload::kUploadVersion,
                     fleet::kSchemaVersion);
}

}  // namespace dwell
