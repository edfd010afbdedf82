#pragma once

#include "core/host/host.h"
#include "harness/cluster/protocol/messages.h"

namespace stressrig {

HostReport answer_host_query(const HostQuery& query, const Host& host, const fs::path& work_parent);

}  // namespace stressrig
