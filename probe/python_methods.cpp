// The calls that the Python hook makes in every step, as built-in functions. Through ctypes each
// call would take microseconds. They use only CPython's stable ABI, so they work in every version.

#include "probe/runtime.h"
#include "probe/stressrig_probe.h"

// Null in a program that is not Python, which never calls these.
extern "C" {
__attribute__((weak, visibility("default"))) long to_long(void*) __asm__("PyLong_AsLong");
__attribute__((weak, visibility("default"))) double to_double(void*) __asm__("PyFloat_AsDouble");
__attribute__((weak, visibility("default"))) void add_reference(void*) __asm__("Py_IncRef");
__attribute__((weak, visibility("default"))) extern char none __asm__("_Py_NoneStruct");
}

STRESSRIG_EXPORT const stressrig_probe_calls stressrig_probe_v1;

namespace stressrig::probe {

/// A PyMethodDef.
struct PythonMethod {
  const char* name;
  void* (*function)(void* self, void* argument);
  int flags;
  const char* documentation;
};

namespace {

constexpr int kNoArguments = 4;
constexpr int kOneArgument = 8;

void* return_none() {
  add_reference(&none);
  return &none;
}

void* python_phase(void* /*self*/, void* phase) {
  stressrig_probe_v1.phase(static_cast<int>(to_long(phase)));
  return return_none();
}

void* python_loss(void* /*self*/, void* loss) {
  stressrig_probe_v1.loss(to_double(loss));
  return return_none();
}

void* python_step(void* /*self*/, void* /*argument*/) {
  stressrig_probe_v1.step();
  return return_none();
}

}  // namespace

STRESSRIG_EXPORT const PythonMethod stressrig_python_phase{"phase", python_phase, kOneArgument};
STRESSRIG_EXPORT const PythonMethod stressrig_python_loss{"loss", python_loss, kOneArgument};
STRESSRIG_EXPORT const PythonMethod stressrig_python_step{"step", python_step, kNoArguments};

}  // namespace stressrig::probe
