#include "harness/report/live_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxLines = 16;
constexpr size_t kBarWidth = 20;

std::string state_of(const RankView& rank) {
  const Progress& progress = rank.progress;
  const ExitRecord* exit_record = rank.trainer_exit();
  if (!progress.planned_steps && progress.step == 0 && exit_record == nullptr) return "starting";
  std::string text = fmt::format("step {}", progress.step);
  if (progress.planned_steps) text += fmt::format("/{}", *progress.planned_steps);
  if (exit_record == nullptr) return text + fmt::format(", in epoch {}", progress.epoch + 1);
  return text + ", " +
         (exit_record->exit.ended_by_harness ? "ended by stressrig"
                                             : exit_record->exit.status.describe());
}

std::string overview_of(const JobView& view) {
  const auto step = [](const auto& rank) { return rank.second.progress.step; };
  const auto [last, first] = std::ranges::minmax_element(view.ranks(), {}, step);
  const auto ended = std::ranges::count_if(
      view.ranks(), [](const auto& rank) { return rank.second.trainer_exit() != nullptr; });
  return fmt::format("  {} ranks: steps {} to {}{}\n", view.ranks().size(), step(*last),
                     step(*first), ended > 0 ? fmt::format("; {} have ended", ended) : "");
}

std::string bar_of(const Progress& progress) {
  const double done = progress.planned_steps ? static_cast<double>(progress.step) /
                                                   static_cast<double>(*progress.planned_steps)
                                             : 0;
  const auto filled = static_cast<size_t>(std::clamp(done, 0.0, 1.0) * kBarWidth);
  return "[" + std::string(filled, '#') + std::string(kBarWidth - filled, '.') + "]";
}

}  // namespace

void LiveView::update(const JobView& view, Duration time) {
  if (terminal_->live()) {
    if (time < next_update_) return;
    next_update_ = time + 50ms;
    redraw(view);
  } else {
    print_changes(view, time);
  }
}

void LiveView::redraw(const JobView& view) {
  std::string text = lines_drawn_ > 0 ? fmt::format("\r\x1b[{}A", lines_drawn_) : "";
  lines_drawn_ = 0;
  for (const auto& [number, rank] : view.ranks()) {
    const bool is_overflow = ++lines_drawn_ > kMaxLines;
    const std::string line =
        is_overflow
            ? fmt::format("  and {} more ranks", view.ranks().size() - kMaxLines)
            : fmt::format("  rank {:<2} {} {}", number, bar_of(rank.progress), state_of(rank));
    // Truncate the line, because wrapping would make `lines_drawn_` wrong.
    text += line.substr(0, terminal_->width() - 1) + "\x1b[K\n";
    if (is_overflow) break;
  }
  terminal_->write(text);
}

void LiveView::print_changes(const JobView& view, Duration time) {
  // Exits are printed at once. Steps are printed at growing intervals, so that a long job does not
  // flood a CI log.
  const bool due = time >= std::max<Duration>(next_update_, 1s);
  if (due) next_update_ = time + std::clamp<Duration>(time / 2, 1s, 60s);
  if (view.ranks().size() > kMaxLines) {
    if (due) terminal_->write(overview_of(view));
    return;
  }
  for (const auto& [number, rank] : view.ranks()) {
    if (!due && rank.trainer_exit() == nullptr) continue;
    const std::string state = state_of(rank);
    if (std::exchange(printed_[number], state) != state) {
      terminal_->write(fmt::format("  rank {}: {}\n", number, state));
    }
  }
}

void LiveView::erase() {
  if (lines_drawn_ > 0) {
    terminal_->write(fmt::format("\r\x1b[{}A\x1b[J", std::exchange(lines_drawn_, 0)));
  }
}

}  // namespace stressrig
