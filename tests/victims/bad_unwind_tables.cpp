// A healthy job that evaluates for a while in code whose unwind tables lead nowhere.

#include <chrono>
#include <cstdio>
#include <thread>

#include "probe/stressrig_probe.h"

namespace {

__attribute__((noinline)) void evaluate() {
  // The caller's frame is said to be at the address that is stored at address 8.
  asm volatile(".cfi_remember_state\n.cfi_escape 0x0f, 2, 0x38, 0x06");
  for (int i = 0; i < 10'000'000; ++i) asm volatile("");
  asm volatile(".cfi_restore_state");
}

}  // namespace

int main() {
  using namespace std::chrono_literals;
  for (int step = 0; step < 20; ++step) {
    std::this_thread::sleep_for(5ms);
    stressrig_step();
  }
  const auto until = std::chrono::steady_clock::now() + 4s;
  while (std::chrono::steady_clock::now() < until) evaluate();
  stressrig_step();
  std::puts("evaluated");
}
