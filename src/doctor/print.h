// The doctor's findings, for people and for programs.
#pragma once

#include <string>

#include "doctor/findings.h"
#include "render/terminal.h"

namespace dwell::doctor {

std::string as_text(const MachineHealth& health, const Terminal& terminal = {});
std::string as_text(const ProgramHealth& health, const Terminal& terminal = {});
std::string as_json(const MachineHealth& health);
std::string as_json(const ProgramHealth& health);

}  // namespace dwell::doctor
