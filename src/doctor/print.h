// The doctor's findings, for people and for programs.
#pragma once

#include <string>

#include "doctor/findings.h"

namespace dwell::doctor {

std::string as_text(const MachineHealth& health);
std::string as_text(const ProgramHealth& health);
std::string as_json(const MachineHealth& health);
std::string as_json(const ProgramHealth& health);

}  // namespace dwell::doctor
