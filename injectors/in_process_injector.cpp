#include "injectors/in_process_injector.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {

FaultKind in_process_kind(FaultKind own) {
  own.roles = {Role::trainer};
  own.needs_reported_progress = true;
  own.mechanism = probe_mechanism;
  return own;
}

InProcessInjector::InProcessInjector(const Injection& injection, Order order)
    : page_(&injection.target->page()), index_(injection.index), done_(std::move(order.done)) {
  probe::InProcessRule& rule = page_->in_process_faults.at(index_);
  rule.fault_type = order.fault_type;
  rule.number = static_cast<int32_t>(order.number);
  rule.seed = injection.seed;
  rule.delay_us = order.delay.count();
  rule.factor = order.factor;
  pthread_mutexattr_t shared;
  pthread_mutexattr_init(&shared);
  pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&rule.mutex, &shared);
  rule.hits.clear();
  rule.refused = false;
  page_->armed_faults |= 1U << index_;
}

InProcessInjector::~InProcessInjector() {
  page_->armed_faults &= ~(1U << index_);
  // The job can write to the page, so glibc must not interpret the mutex here.
  auto& mutex = page_->in_process_faults.at(index_).mutex.__data;
  mutex.__owner = 0;
  std::atomic_ref(mutex.__lock) = 0;
  syscall(SYS_futex, &mutex.__lock, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

Effect InProcessInjector::poll() {
  const probe::InProcessRule& rule = page_->in_process_faults.at(index_);
  if (rule.refused) throw Error("{}", printable({rule.refusal.data(), rule.refusal.size()}));
  const probe::Hits& hits = rule.hits;
  if (hits.first_us == 0) return {};
  const int64_t count = hits.count;
  const std::string done =
      done_.empty() ? std::string(hits.first.data(), hits.first.size()) : done_;
  return {.evidence = count > 1 ? fmt::format("{}, {} times", done, count) : done,
          .onset = Duration{hits.first_us}};
}

}  // namespace stressrig
