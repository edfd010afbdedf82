// Every backend of c10d makes a c10d::Work for each collective, and Gloo finishes it. Hooking those
// two functions shows who waits for whom, in C++ and in Python, with no thread in the job. Their
// mangled names hold their arguments, so a torch with other ones simply never calls these.

#include "probe/pace.h"
#include "probe/runtime.h"

// NOLINTBEGIN(cppcoreguidelines-macro-usage): asm labels take only literals
#define STRESSRIG_WORK_CONSTRUCTOR \
  "_ZN4c10d4WorkC2EiNS_6OpTypeEPKcRKSt8optionalISt6vectorIN2at6TensorESaIS7_EEE"
#define STRESSRIG_WORK_FINISH "_ZN4c10d4Work6finishENSt15__exception_ptr13exception_ptrE"
// NOLINTEND(cppcoreguidelines-macro-usage)

namespace stressrig::probe {
namespace {

/// c10d::OpType's SEND, RECV and RECVANYSOURCE involve only two ranks.
constexpr int kFirstPairwise = 12;
constexpr int kLastPairwise = 14;

/// Python loads torch where RTLD_NEXT does not look, so then the caller's own libraries are asked.
template <class Function>
Function* real(std::atomic<Function*>& kept, const char* name, void* caller) {
  if (Function* known = kept.load(std::memory_order_relaxed)) return known;
  void* found = dlsym(RTLD_NEXT, name);
  Dl_info info{};
  dladdr(caller, &info);
  for (const char* library : {"libtorch_cpu.so", info.dli_fname}) {
    void* handle = found == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (handle != nullptr) found = dlsym(handle, name);
  }
  return kept = reinterpret_cast<Function*>(found);
}

std::atomic<void (*)(void*, int, uint8_t, const char*, const void*)> real_constructor{nullptr};
std::atomic<void (*)(void*, void*)> real_finish{nullptr};

}  // namespace

STRESSRIG_EXPORT void construct_work(void* work, int rank, uint8_t type, const char* title,
                                     const void* inputs) __asm__(STRESSRIG_WORK_CONSTRUCTOR);
STRESSRIG_EXPORT void finish_work(void* work, void* error) __asm__(STRESSRIG_WORK_FINISH);

void construct_work(void* work, int rank, uint8_t type, const char* title, const void* inputs) {
  if (type < kFirstPairwise || type > kLastPairwise) collective_began(type);
  real(real_constructor, STRESSRIG_WORK_CONSTRUCTOR, __builtin_return_address(0))(work, rank, type,
                                                                                  title, inputs);
}

void finish_work(void* work, void* error) {
  collective_ended();
  real(real_finish, STRESSRIG_WORK_FINISH, __builtin_return_address(0))(work, error);
}

}  // namespace stressrig::probe
