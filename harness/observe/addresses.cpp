#include "harness/observe/addresses.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/host/owned_folder.h"
#include "core/text.h"
#include "core/variables.h"

namespace stressrig {
namespace {

constexpr size_t kMaxAddresses = 32;

std::string endpoint_text(const sockaddr& endpoint) {
  return endpoint.sa_family == AF_INET
             ? address_text(AF_INET, &reinterpret_cast<const sockaddr_in&>(endpoint).sin_addr)
             : address_text(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(endpoint).sin6_addr);
}

std::vector<std::string> addresses_of_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<std::string> found;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
      if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != family ||
          (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) {
        continue;
      }
      const std::string text = endpoint_text(*each->ifa_addr);
      if (!text.starts_with("fe80:") && !text.starts_with("169.254.")) found.push_back(text);
    }
  }
  return found;
}

std::vector<std::string> preferred_addresses() {
  std::vector<std::string> preferred;
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  if (addrinfo* first = nullptr; getaddrinfo(host_name().c_str(), nullptr, &wanted, &first) == 0) {
    for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
      preferred.push_back(endpoint_text(*each->ai_addr));
    }
    freeaddrinfo(first);
  }
  // The fields are the client's address and port, then the server's address and port.
  const auto ssh = split(optional_variable("SSH_CONNECTION").value_or(""), ' ');
  if (ssh.size() == 4) preferred.push_back(ssh[2]);
  return preferred;
}

}  // namespace

std::string address_text(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(family, address, buffer.data(), buffer.size());
  const std::string text = buffer.data();
  return text.find('.') != std::string::npos ? text.substr(text.rfind(':') + 1) : text;
}

std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses = addresses_of_interfaces();
  if (addresses.size() < 2) return addresses;
  const std::vector<std::string> preferred = preferred_addresses();
  std::ranges::stable_sort(addresses, {}, [&](const std::string& address) {
    return std::ranges::find(preferred, address) - preferred.begin();
  });
  addresses.resize(std::min(addresses.size(), kMaxAddresses));
  return addresses;
}

}  // namespace stressrig
