// Walks CPython's own structures in another process: runtime, interpreter, threads, frames, code. A
// running thread changes them during the read. So no pointer is trusted, every walk is bounded, and
// an inconsistent stack is read again.

#include "harness/observe/python_stacks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "harness/observe/python_lines.h"

namespace stressrig {
namespace {

using Address = uint64_t;

constexpr size_t kMaxPythonThreads = 100;
constexpr size_t kMaxPythonFrames = 200;
constexpr size_t kMaxNameLength = 500;
constexpr size_t kMaxLineTable = size_t{1} << 20;
constexpr int kMaxReadAttempts = 10;

/// Offsets in a 64-bit build with a GIL, from `offsetof` on each version's headers.
struct PythonLayout {
  int minor;
  /// _PyRuntimeState.interpreters.main, and PyInterpreterState.threads.head.
  Address main_interpreter, first_thread;
  /// In PyThreadState. In 3.11 and 3.12, `frame` points to a _PyCFrame, and `cframe` is the offset
  /// of the frame pointer in that.
  Address thread_id, frame;
  std::optional<Address> cframe;
  /// In a frame. Before 3.11 `instruction` is an offset, and frames have no `owner`.
  Address previous, code, instruction, owner;
  /// In PyCodeObject.
  Address file, name, first_line, line_table, bytecode;
  /// The sizes of PyASCIIObject and PyCompactUnicodeObject.
  Address ascii_head, unicode_head;
};

constexpr auto kPythonLayouts = std::to_array<PythonLayout>({
    {9, 40, 8, 176, 24, {}, 24, 32, 104, 0, 104, 112, 40, 120, 0, 48, 72},
    {10, 40, 8, 176, 24, {}, 24, 32, 96, 0, 104, 112, 40, 120, 0, 48, 72},
    {11, 48, 16, 152, 56, 8, 48, 32, 56, 69, 112, 120, 72, 136, 184, 48, 72},
    {12, 48, 72, 136, 56, 0, 8, 0, 56, 70, 112, 120, 68, 136, 192, 40, 56},
    {13, 640, 7344, 152, 72, {}, 8, 0, 56, 70, 112, 120, 68, 136, 200, 40, 56},
    {14, 816, 7344, 152, 72, {}, 8, 0, 56, 74, 112, 120, 68, 136, 208, 40, 56},
    {15, 944, 7336, 176, 72, {}, 8, 0, 56, 74, 112, 120, 68, 136, 208, 40, 56},
});

// These offsets are the same in all supported versions.
constexpr Address kNextThread = 8;
constexpr Address kObjectType = 8;
constexpr Address kObjectSize = 16;
constexpr Address kTypeName = 24;
constexpr Address kBytesData = 32;
constexpr Address kStringState = 32;
/// Frames with this owner value or a higher one belong to the interpreter, and run no Python code.
constexpr uint8_t kOwnedByInterpreter = 3;
/// From 3.14 the low bits of a frame's reference to its code are flags.
constexpr Address kReferenceFlags = 3;

class PythonReader {
 public:
  PythonReader(int memory, const PythonLayout& layout) : memory_(memory), layout_(&layout) {}

  /// The main thread is first.
  std::vector<Address> threads(Address runtime) const {
    std::vector<Address> found;
    const Address interpreter = pointer(runtime + layout_->main_interpreter);
    for (Address thread = pointer(interpreter + layout_->first_thread);
         thread != 0 && found.size() < kMaxPythonThreads * 100;
         thread = pointer(thread + kNextThread)) {
      found.push_back(thread);
    }
    std::ranges::reverse(found);
    found.resize(std::min(found.size(), kMaxPythonThreads));
    return found;
  }

  std::string stack(Address thread) {
    std::string text = fmt::format("Thread {:#018x} (most recent call first):\n",
                                   pointer(thread + layout_->thread_id));
    Address frame = pointer(thread + layout_->frame);
    if (layout_->cframe) frame = pointer(frame + *layout_->cframe);
    if (frame == 0) return text + "  <no Python frame>\n";
    for (size_t depth = 0; frame != 0; frame = pointer(frame + layout_->previous), ++depth) {
      if (depth == kMaxPythonFrames) return text + "  ...\n";
      if (layout_->minor < 12 || read<uint8_t>(frame + layout_->owner) < kOwnedByInterpreter) {
        text += describe_frame(frame);
      }
    }
    return text;
  }

 private:
  struct Code {
    std::string file;
    std::string name;
    int first_line;
    std::string line_table;
  };

  std::string bytes(Address address, size_t size) const {
    std::string data(size, 0);
    if (pread(memory_, data.data(), size, static_cast<off_t>(address)) != std::ssize(data)) {
      throw Error("nothing is at {:#x}", address);
    }
    return data;
  }

  template <class T>
  T read(Address address) const {
    T value{};
    bytes(address, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  Address pointer(Address address) const { return read<Address>(address); }

  /// Non-ASCII characters are escaped, as in `faulthandler`.
  std::string string(Address object) const {
    const auto state = read<uint8_t>(object + kStringState);
    const size_t width = (state >> 2) & 7;
    const bool compact = (state & 0x20) != 0;
    const bool ascii = (state & 0x40) != 0;
    if (!compact || width == 0 || width > sizeof(uint32_t)) return "?";
    const size_t length = std::min<size_t>(pointer(object + kObjectSize), kMaxNameLength);
    const std::string data =
        bytes(object + (ascii ? layout_->ascii_head : layout_->unicode_head), length * width);
    std::string text;
    for (size_t i = 0; i < length; ++i) {
      uint32_t letter = 0;
      data.copy(reinterpret_cast<char*>(&letter), width, i * width);
      text += letter >= ' ' && letter <= '~' ? std::string(1, static_cast<char>(letter))
              : letter <= 0xffff             ? fmt::format("\\u{:04x}", letter)
                                             : fmt::format("\\U{:08x}", letter);
    }
    return text;
  }

  const Code& code_at(Address code) {
    if (const auto known = codes_.find(code); known != codes_.end()) return known->second;
    constexpr std::string_view kCodeType("code\0", 5);
    if (bytes(pointer(pointer(code + kObjectType) + kTypeName), kCodeType.size()) != kCodeType) {
      throw Error("no code object is at {:#x}", code);
    }
    const Address table = pointer(code + layout_->line_table);
    Code found{
        string(pointer(code + layout_->file)), string(pointer(code + layout_->name)),
        read<int32_t>(code + layout_->first_line),
        bytes(table + kBytesData, std::min<size_t>(pointer(table + kObjectSize), kMaxLineTable))};
    return codes_[code] = std::move(found);
  }

  std::string describe_frame(Address frame) {
    const Address address = pointer(frame + layout_->code) & ~kReferenceFlags;
    const Code& code = code_at(address);
    const Address at = frame + layout_->instruction;
    // The offset is in bytes. Python 3.10 counts in instructions of two bytes each.
    const int64_t offset = layout_->minor >= 11
                               ? static_cast<int64_t>(pointer(at) - address - layout_->bytecode)
                               : int64_t{read<int32_t>(at)} * (layout_->minor == 10 ? 2 : 1);
    const auto line = python_line_at(layout_->minor, code.line_table, code.first_line, offset);
    return fmt::format("  File \"{}\", line {} in {}\n", code.file,
                       line ? std::to_string(*line) : "???", code.name);
  }

  int memory_;
  const PythonLayout* layout_;
  std::map<Address, Code> codes_;
};

/// Retries `read`, and returns nullopt if every attempt fails.
template <class Read>
auto read_consistently(Read read) -> std::optional<decltype(read())> {
  for (int attempt = 0; attempt < kMaxReadAttempts; ++attempt) {
    try {
      return read();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next attempt may succeed
    }
  }
  return std::nullopt;
}

}  // namespace

std::string read_python_stacks(int memory, const probe::ProgramInfo& program) {
  const auto* layout =
      std::ranges::find(kPythonLayouts, program.python_minor, &PythonLayout::minor);
  if (layout == kPythonLayouts.end() || program.free_threaded != 0) {
    return fmt::format("No Python stacks: stressrig does not support {}Python 3.{}.\n",
                       program.free_threaded != 0 ? "free-threaded " : "", program.python_minor);
  }
  PythonReader reader(memory, *layout);
  const auto threads = read_consistently([&] { return reader.threads(program.python_runtime); });
  if (!threads || threads->empty()) {
    return "No Python stacks: the interpreter is starting or ending, or is an unusual build.\n";
  }
  std::vector<std::string> stacks;
  for (const Address thread : *threads) {
    stacks.push_back(read_consistently([&] {
                       return reader.stack(thread);
                     }).value_or("No stack for one thread: it changed too fast to be read.\n"));
  }
  return join(stacks, "\n");
}

}  // namespace stressrig
