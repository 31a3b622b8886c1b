// Boost.Bloom's bulk calls behind a C interface, with maybeset's hashes inlined into them.

#include <boost/bloom.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace {

// A key of 16 bytes, laid out as the Rust side's `Text`.
struct text {
  const unsigned char* bytes;
  std::size_t len;
};

// maybeset's hashes at the default seed. The Rust side checks that they agree with its own.
struct key_hash {
  using is_avalanching = std::true_type;

  std::size_t operator()(std::uint64_t key) const {
    std::uint64_t x = key ^ 0xe220a8397b1dcdafULL;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
  }

  // XXH3-64 for 9 to 16 bytes only, which spares Boost the branches on length.
  std::size_t operator()(const text& key) const {
    std::uint64_t low, high;
    std::memcpy(&low, key.bytes, 8);
    std::memcpy(&high, key.bytes + key.len - 8, 8);
    low ^= 0x6782737bea4239b9ULL;
    high ^= 0xaf56bc3b0996523aULL;
    unsigned __int128 product = static_cast<unsigned __int128>(low) * high;
    std::uint64_t x = key.len + __builtin_bswap64(low) + high +
                      (std::uint64_t(product) ^ std::uint64_t(product >> 64));
    x = (x ^ (x >> 37)) * 0x165667919e3779f9ULL;
    return x ^ (x >> 32);
  }
};

struct peer {
  virtual ~peer() = default;
  virtual std::size_t bits_for(std::size_t keys, double rate) const = 0;
  virtual peer* build(std::size_t bits, const void* keys, std::size_t len) const = 0;
  virtual void query(const void* keys, std::size_t len, bool* hits) const = 0;
};

template <class Key, std::size_t K, class Subfilter>
struct peer_of final : peer {
  using filter_type = boost::bloom::filter<Key, K, Subfilter, 0, key_hash>;
  filter_type filter;

  explicit peer_of(std::size_t bits = 0) : filter(bits) {}

  std::size_t bits_for(std::size_t keys, double rate) const override {
    return filter_type::capacity_for(keys, rate);
  }

  peer* build(std::size_t bits, const void* keys, std::size_t len) const override {
    auto built = new peer_of(bits);
    auto first = static_cast<const Key*>(keys);
    built->filter.insert(first, first + len);
    return built;
  }

  void query(const void* keys, std::size_t len, bool* hits) const override {
    auto first = static_cast<const Key*>(keys);
    filter.may_contain(first, first + len, [&hits](const Key&, bool hit) { *hits++ = hit; });
  }
};

// The numbers of bits per key are the ones that need the least space at 1% and at 0.01%.
template <class Key>
peer* choose(bool blocked, bool low_rate) {
  using bit = boost::bloom::block<unsigned char, 1>;
  using boost::bloom::fast_multiblock32;
  if (blocked && low_rate) return new peer_of<Key, 1, fast_multiblock32<14>>;
  if (blocked) return new peer_of<Key, 1, fast_multiblock32<8>>;
  if (low_rate) return new peer_of<Key, 13, bit>;
  return new peer_of<Key, 7, bit>;
}

}  // namespace

extern "C" {

peer* boost_choose(bool text_keys, bool blocked, bool low_rate) {
  return text_keys ? choose<text>(blocked, low_rate) : choose<std::uint64_t>(blocked, low_rate);
}

std::size_t boost_bits_for(const peer* kind, std::size_t keys, double rate) {
  return kind->bits_for(keys, rate);
}

peer* boost_build(const peer* kind, std::size_t bits, const void* keys, std::size_t len) {
  return kind->build(bits, keys, len);
}

void boost_query(const peer* filter, const void* keys, std::size_t len, bool* hits) {
  filter->query(keys, len, hits);
}

void boost_free(peer* filter) { delete filter; }

std::uint64_t boost_hash(bool text_keys, const void* key) {
  return text_keys ? key_hash{}(*static_cast<const text*>(key))
                   : key_hash{}(*static_cast<const std::uint64_t*>(key));
}
}
