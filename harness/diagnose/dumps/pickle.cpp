#include "harness/diagnose/dumps/pickle.h"

#include <bit>
#include <unordered_map>
#include <vector>

#include "core/error.h"

namespace stressrig {
namespace {

using Value = nlohmann::json;

/// The opcodes that plain data needs, under the names that Python's pickletools gives them.
enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  memoize = 0x94,
  frame = 0x95,
};

/// A pickle can share a container and fill it later, so values are first built as a graph.
class PickleReader {
 public:
  explicit PickleReader(std::string_view bytes) : rest_(bytes) {}

  Value read() {
    for (auto code = take_opcode(); code != Opcode::stop; code = take_opcode()) run(code);
    return expand(top(), 0);
  }

 private:
  struct Item {
    /// A scalar, or an empty array or object that stands for the container's type.
    Value value;
    /// For a dict, keys and values in turn.
    std::vector<size_t> children;
  };

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw InputError("the pickle is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t take_unsigned(uint64_t size) {
    if (size > 8) throw InputError("the pickle holds an integer of more than 64 bits");
    uint64_t number = 0;
    for (int shift = 0; const char byte : take(size)) {
      number |= uint64_t{static_cast<uint8_t>(byte)} << shift;
      shift += 8;
    }
    return number;
  }

  int64_t take_signed(uint64_t size) {
    const uint64_t bits = take_unsigned(size);
    if (size == 0) return 0;
    const uint64_t unused = 64 - (8 * size);
    return static_cast<int64_t>(bits << unused) >> unused;
  }

  Opcode take_opcode() { return static_cast<Opcode>(take_unsigned(1)); }

  void push_index(size_t index) {
    if (++pushed_ > kMaxPickleValues) throw_too_large();
    stack_.push_back(index);
  }

  void push(Value value, std::vector<size_t> children = {}) {
    push_index(items_.size());
    items_.push_back({std::move(value), std::move(children)});
  }

  size_t top() const {
    if (stack_.empty()) throw InputError("the pickle is damaged: its stack is empty");
    return stack_.back();
  }

  std::vector<size_t> pop(size_t count) {
    if (count > stack_.size()) throw InputError("the pickle is damaged: its stack is too short");
    std::vector<size_t> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<size_t> pop_to_mark() {
    if (marks_.empty()) throw InputError("the pickle is damaged: it lacks a mark");
    const size_t mark = marks_.back();
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }

  void add_to_top(Value::value_t type, const std::vector<size_t>& children) {
    Item& container = items_[top()];
    if (container.value.type() != type ||
        (container.value.is_object() && children.size() % 2 != 0)) {
      throw InputError("the pickle is damaged: it adds items to the wrong kind of value");
    }
    container.children.insert(container.children.end(), children.begin(), children.end());
  }

  void remember(uint64_t key) {
    if (memo_.size() >= kMaxPickleValues) throw_too_large();
    memo_[key] = top();
  }

  void recall(uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) {
      throw InputError("the pickle is damaged: it refers to a value that it has not stored");
    }
    push_index(found->second);
  }

  void run(Opcode code) {
    using enum Opcode;
    switch (code) {
      case proto: take(1); break;
      case frame: take(8); break;
      case mark:
        if (marks_.size() >= kMaxPickleValues) throw_too_large();
        marks_.push_back(stack_.size());
        break;
      case none: push(nullptr); break;
      case newtrue: push(true); break;
      case newfalse: push(false); break;
      case binint: push(take_signed(4)); break;
      case binint1: push(take_unsigned(1)); break;
      case binint2: push(take_unsigned(2)); break;
      case long1: push(take_signed(take_unsigned(1))); break;
      case binfloat: push(std::bit_cast<double>(__builtin_bswap64(take_unsigned(8)))); break;
      case binunicode: push(take(take_unsigned(4))); break;
      case short_binunicode: push(take(take_unsigned(1))); break;
      case empty_dict: push(Value::object()); break;
      case empty_list:
      case empty_tuple: push(Value::array()); break;
      case tuple: push(Value::array(), pop_to_mark()); break;
      case tuple1: push(Value::array(), pop(1)); break;
      case tuple2: push(Value::array(), pop(2)); break;
      case tuple3: push(Value::array(), pop(3)); break;
      case append: add_to_top(Value::value_t::array, pop(1)); break;
      case appends: add_to_top(Value::value_t::array, pop_to_mark()); break;
      case setitem: add_to_top(Value::value_t::object, pop(2)); break;
      case setitems: add_to_top(Value::value_t::object, pop_to_mark()); break;
      case binput: remember(take_unsigned(1)); break;
      case long_binput: remember(take_unsigned(4)); break;
      case memoize: remember(memo_.size()); break;
      case binget: recall(take_unsigned(1)); break;
      case long_binget: recall(take_unsigned(4)); break;
      default:
        throw InputError("the pickle holds more than plain data (opcode {:#04x})",
                         static_cast<int>(code));
    }
  }

  [[noreturn]] static void throw_too_large() {
    throw InputError("the pickle holds more than {} values or {} MiB of text", kMaxPickleValues,
                     kMaxPickleTextBytes >> 20);
  }

  Value expand(size_t index, int depth) {
    if (depth > kMaxPickleDepth) {
      throw InputError("the pickle is nested more than {} deep", kMaxPickleDepth);
    }
    const Item& item = items_[index];
    if (item.value.is_string()) text_bytes_ += item.value.get_ref<const std::string&>().size();
    if (++expanded_ > kMaxPickleValues || text_bytes_ > kMaxPickleTextBytes) throw_too_large();
    Value value = item.value;
    for (size_t i = 0; i < item.children.size(); ++i) {
      Value child = expand(item.children[i], depth + 1);
      if (value.is_array()) {
        value.push_back(std::move(child));
      } else if (child.is_string()) {
        value[child.get_ref<const std::string&>()] = expand(item.children[++i], depth + 1);
      } else {
        throw InputError("the pickle has a dict whose key is not a string");
      }
    }
    return value;
  }

  std::string_view rest_;
  std::vector<Item> items_;
  std::vector<size_t> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, size_t> memo_;
  size_t pushed_ = 0;
  size_t expanded_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace

bool looks_like_pickle(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == static_cast<char>(Opcode::proto) && bytes[1] >= 2 &&
         bytes[1] <= 5;
}

nlohmann::json read_pickle(std::string_view bytes) {
  return PickleReader(bytes).read();
}

}  // namespace stressrig
