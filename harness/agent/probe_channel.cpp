#include "harness/agent/probe_channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/error_names.h"

namespace stressrig {
namespace {

/// A slot that stays unstamped this long belongs to a writer that was killed.
constexpr Duration kWriterPatience = std::chrono::seconds(1);

template <size_t Capacity>
std::string text_of(const probe::Text<Capacity>& text) {
  return {text.data(), text.size()};
}

}  // namespace

ProbeChannel::ProbeChannel(fs::path path) : path_(std::move(path)) {
  const Fd file = open_file(path_, O_RDWR | O_CREAT | O_EXCL);
  // Allocated now: on a full file system, touching a hole would be a SIGBUS in the job.
  errno = posix_fallocate(file.get(), 0, sizeof(probe::Page));
  if (errno != 0) throw_errno("cannot make {}", path_.string());
  const std::string bell = path_.string() + probe::kDoorbellSuffix;
  if (mkfifo(bell.c_str(), 0600) != 0) throw_errno("cannot make {}", bell);
  doorbell_ = open_file(bell, O_RDWR | O_NONBLOCK);
  void* mapped =
      mmap(nullptr, sizeof(probe::Page), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) throw_errno("cannot map {}", path_.string());
  page_ = static_cast<probe::Page*>(mapped);
  page_->version = probe::kPageVersion;
}

ProbeChannel::~ProbeChannel() {
  munmap(page_, sizeof(probe::Page));
}

Progress ProbeChannel::progress() const {
  const int64_t planned = page_->planned_steps;
  return {.step = page_->step,
          .epoch = page_->epoch,
          .phase = enum_from_page<Phase>(page_->phase),
          .planned_steps = planned > 0 ? std::optional(planned) : std::nullopt};
}

std::vector<probe::Report> ProbeChannel::take_reports(bool last) {
  std::string rings;
  read_some(doorbell_.get(), rings);
  probe::Ring& ring = page_->ring;
  std::vector<probe::Report> reports;
  for (uint64_t i = 0, number = ring.tail; i < probe::Ring::kSlots && number < ring.head; ++i) {
    const probe::Ring::Slot& slot = ring.slots[number % probe::Ring::kSlots];
    if (slot.stamp.load(std::memory_order_acquire) == number + 1) {
      reports.push_back(slot.report);
    } else {
      stuck_since_ = stuck_since_.value_or(monotonic_now());
      if (!last && monotonic_now() < *stuck_since_ + kWriterPatience) break;
      ++ring.dropped;
    }
    stuck_since_.reset();
    ring.tail = ++number;
  }
  return reports;
}

std::optional<Event> event_of(const probe::Report& report) {
  using Kind = probe::Report::Kind;
  if (report.kind == Kind::note) return JobNote{text_of(report.name), text_of(report.text)};
  if (report.kind == Kind::failed_call) {
    return FailedCall{report.pid, enum_from_page<Role>(report.role), text_of(report.name),
                      error_name(report.code), text_of(report.text)};
  }
  if (report.kind != Kind::step_end && report.kind != Kind::epoch_end) return std::nullopt;
  return Sample{
      .step = report.step,
      .epoch = report.epoch,
      .at_epoch_end = report.kind == Kind::epoch_end,
      .memory = {report.memory_bytes},
      .address_space = {report.address_space_bytes},
      .open_files = report.open_files >= 0 ? std::optional(report.open_files) : std::nullopt,
      .threads = report.threads};
}

}  // namespace stressrig
