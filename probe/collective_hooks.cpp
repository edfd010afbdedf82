// Every c10d backend constructs a c10d::Work for each collective, and Gloo also calls its finish().
// Hooks on those functions, and on Gloo's send and receive waits, show which ranks are waiting.
// They work for C++ and Python jobs, and need no extra thread in the job. The mangled names encode
// the argument types, so a torch with different signatures never calls these hooks.

#include "probe/runtime.h"
#include "probe/step_timing.h"

// NOLINTBEGIN(cppcoreguidelines-macro-usage): asm labels take only literals
#define STRESSRIG_WORK_CONSTRUCTOR \
  "_ZN4c10d4WorkC2EiNS_6OpTypeEPKcRKSt8optionalISt6vectorIN2at6TensorESaIS7_EEE"
#define STRESSRIG_WORK_FINISH "_ZN4c10d4Work6finishENSt15__exception_ptr13exception_ptrE"
#define STRESSRIG_SEND_WAIT \
  "_ZN4c10d16ProcessGroupGloo8SendWork4waitENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"
#define STRESSRIG_RECV_WAIT \
  "_ZN4c10d16ProcessGroupGloo8RecvWork4waitENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"
// NOLINTEND(cppcoreguidelines-macro-usage)

namespace stressrig::probe {
namespace {

/// Values of c10d::OpType for point-to-point operations, which do not count as collectives.
constexpr int kSend = 12;
constexpr int kRecv = 13;
constexpr int kRecvFromAny = 14;

/// Finds and caches the real function. Python loads torch where RTLD_NEXT does not search, so the
/// fallbacks are libtorch_cpu.so and the caller's library.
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

using Wait = bool(void*, int64_t);
std::atomic<Wait*> real_send_wait{nullptr};
std::atomic<Wait*> real_recv_wait{nullptr};

bool await_peer(int type, Wait* wait, void* work, int64_t timeout) {
  transfer_wait_began(type);
  const bool done = wait(work, timeout);
  transfer_wait_ended();
  return done;
}

}  // namespace

STRESSRIG_EXPORT void construct_work(void* work, int rank, uint8_t type, const char* title,
                                     const void* inputs) __asm__(STRESSRIG_WORK_CONSTRUCTOR);
STRESSRIG_EXPORT void finish_work(void* work, void* error) __asm__(STRESSRIG_WORK_FINISH);

STRESSRIG_EXPORT bool await_send(void* work, int64_t timeout) __asm__(STRESSRIG_SEND_WAIT);
STRESSRIG_EXPORT bool await_recv(void* work, int64_t timeout) __asm__(STRESSRIG_RECV_WAIT);

bool await_send(void* work, int64_t timeout) {
  return await_peer(kSend, real(real_send_wait, STRESSRIG_SEND_WAIT, __builtin_return_address(0)),
                    work, timeout);
}

bool await_recv(void* work, int64_t timeout) {
  return await_peer(kRecv, real(real_recv_wait, STRESSRIG_RECV_WAIT, __builtin_return_address(0)),
                    work, timeout);
}

void construct_work(void* work, int rank, uint8_t type, const char* title, const void* inputs) {
  if (type < kSend || type > kRecvFromAny) collective_began(type);
  real(real_constructor, STRESSRIG_WORK_CONSTRUCTOR, __builtin_return_address(0))(work, rank, type,
                                                                                  title, inputs);
}

void finish_work(void* work, void* error) {
  collective_ended();
  real(real_finish, STRESSRIG_WORK_FINISH, __builtin_return_address(0))(work, error);
}

}  // namespace stressrig::probe
