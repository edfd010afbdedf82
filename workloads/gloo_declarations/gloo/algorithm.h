#pragma once

// ProcessGroupGloo.hpp includes this file and needs nothing from it. See gloo/context.h.
