#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/fd.h"

namespace stressrig::workload {

/// A loader process is unreachable. Respawning the loader may fix this.
class LoaderLost : public Error {
 public:
  using Error::Error;
};

/// The other end of a Channel has gone, or the connection was shut.
class ChannelClosed : public LoaderLost {
 public:
  using LoaderLost::LoaderLost;
};

enum class MessageKind : uint8_t { ready, get, batch, failure, lost, stop };

/// Messages between two of the loader's processes, over a unix socket.
class Channel {
 public:
  /// Returns both ends of a new connection. Each argument names the peer of that end, for error
  /// messages.
  static std::pair<Channel, Channel> connect(std::string first_peer, std::string second_peer);

  int fd() const { return socket_.get(); }
  void close() { socket_.close(); }
  bool hung_up() const;

  void send(MessageKind kind, int64_t number = 0, std::string_view body = {}) const;

  struct Message {
    MessageKind kind;
    int64_t number;
  };

  /// Waits for a message, and puts its body in `body`.
  Message receive(std::string& body) const;

 private:
  Channel(Fd socket, std::string peer) : socket_(std::move(socket)), peer_(std::move(peer)) {}

  void send_bytes(const void* data, size_t size) const;
  void receive_bytes(void* data, size_t size) const;

  Fd socket_;
  std::string peer_;
};

}  // namespace stressrig::workload
