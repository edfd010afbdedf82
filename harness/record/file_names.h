#pragma once

namespace stressrig {

// The entries of a run's folder.
inline constexpr const char* kPlanFile = "plan.yaml";
inline constexpr const char* kEnvironmentFile = "environment.json";
inline constexpr const char* kObservationsFile = "observations.jsonl";
inline constexpr const char* kFaultsFile = "faults.jsonl";
inline constexpr const char* kResultFile = "result.json";
inline constexpr const char* kLogsFolder = "logs";
inline constexpr const char* kStacksFolder = "stacks";

}  // namespace stressrig
