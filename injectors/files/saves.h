#pragma once

// Finds a job's saves among its file operations.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/model/file_operation.h"

namespace stressrig {

struct Save {
  /// The steps that were finished at its first operation.
  int64_t step = 0;
  /// Indices, in order. They include the training threads' writes to logs at that step.
  std::vector<size_t> operations;
  Bytes written;
  bool in_background = false;
  /// The job has made it in its checkpoint phase, or has named a file of it like a checkpoint.
  bool looks_like_checkpoint = false;
  /// Each call with its rank and its file, without the numbers in the name and with a temporary
  /// file under its final name. Saves that do the same have the same shape.
  std::set<std::string> shape;
  /// Likewise for the files that it leaves.
  std::set<std::string> files;
};

/// The files that only ever grow: those opened for appending, or kept open from step to step.
std::set<std::string> logs_in(std::span<const FileOperation> operations);

/// The saves in the work folder since the first step, in order.
///
/// A save is what the training threads do to files between two steps, or what other threads do
/// until they start over. Writing to logs is no save. Nor is a write of under a tenth of the usual
/// checkpoint's size, such as that of a status file, unless it is named like a checkpoint.
std::vector<Save> saves_in(std::span<const FileOperation> operations);

/// What the training threads write between two steps, and is too small for a save.
std::vector<Save> side_writes_in(std::span<const FileOperation> operations);

/// By its name, such as `model.safetensors` or `checkpoint-500/state.json`.
bool is_named_like_a_checkpoint(const std::string& path);

/// The name that the file of this operation has once later operations have renamed it, or its
/// folder.
std::string final_name_of(std::span<const FileOperation> operations, size_t index);

}  // namespace stressrig
