#pragma once

#include "harness/host/host.h"
#include "harness/protocol/messages.h"

namespace stressrig {

HostReport survey_host(const Survey& survey, const Host& host, const fs::path& work_parent);

}  // namespace stressrig
