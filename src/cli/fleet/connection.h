// What the clients of a fleet's server share.
#pragma once

#include "cli/command.h"
#include "upload/client.h"
#include "upload/upload.h"

namespace dwell {

// `own`, and then --server, --token-file and --ca-file.
std::vector<Option> with_server_options(std::vector<Option> own);
HttpClient::Options connection_of(const Arguments& arguments);

// Those in the file that the option names, or else the one in the variable. Throws Error.
std::vector<std::string> tokens_of(const Arguments& arguments, const std::string& option,
                                   const char* variable);

Option label_option();
upload::Labels labels_of(const Arguments& arguments);

}  // namespace dwell
