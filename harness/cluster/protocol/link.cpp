#include "harness/cluster/protocol/link.h"

#include "core/json.h"

namespace stressrig {
namespace {

struct Envelope {
  Message message;

  static void fields(auto& self, auto& field) { field.flatten("message", self.message); }
};

template <class... Types>
bool is_one_of(const Message& message) {
  return (std::holds_alternative<Types>(message) || ...);
}

/// Messages that must stay in order with the observations use the bulk lane too.
Lane lane_of(const Message& message) {
  return is_one_of<Observation, Busy, AttemptEnded, Finished, FileChunk, Collected>(message)
             ? Lane::bulk
             : Lane::control;
}

}  // namespace

Link::Link(Fd input, Fd output, int node)
    : input_(std::move(input)), output_(std::move(output)), writer_(node) {
  set_nonblocking(input_.get());
  set_nonblocking(output_.get());
}

void Link::send_to_all(const std::vector<Link*>& links, const Message& message) {
  const std::string text = json_text(encode(Envelope{message}));
  for (Link* link : links) {
    if (link->output_) link->writer_.queue(lane_of(message), text);
  }
}

void Link::flush() {
  if (output_ && !writer_.flush(output_.get())) output_.close();
}

std::vector<ReceivedMessage> Link::exchange() {
  flush();
  std::string bytes;
  if (input_ && read_some(input_.get(), bytes) == ReadState::ended) input_.close();
  if (!bytes.empty()) heard_at_ = monotonic_now();
  std::vector<ReceivedMessage> messages;
  for (const auto& [node, text] : reader_.feed(bytes)) {
    try {
      messages.push_back({node, parse_json<Envelope>(text).message});
    } catch (const InputError& error) {
      throw Error("a message between controller and agent is damaged: {}", error.what());
    }
  }
  return messages;
}

void Link::drain(Duration timeout) {
  const Duration deadline = monotonic_now() + timeout;
  for (flush(); output_ && backlog_bytes() > 0 && monotonic_now() < deadline; flush()) {
    wait_for_any({{.fd = output_.get(), .events = POLLOUT}}, deadline - monotonic_now());
  }
}

void Link::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({.fd = input_.get(), .events = POLLIN});
  if (backlog_bytes() > 0) waits.push_back({.fd = output_.get(), .events = POLLOUT});
}

}  // namespace stressrig
