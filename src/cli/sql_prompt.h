// The interactive prompt of `dwell sql`.
#pragma once

#include "cli/sql_shell.h"
#include "store/recording.h"

namespace dwell {

// Reads from the terminal on stdin until the user leaves. A failed statement does not end it.
void run_prompt(const Recording& recording, SqlShell& shell);

}  // namespace dwell
