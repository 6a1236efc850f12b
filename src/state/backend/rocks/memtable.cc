// A memtable that only appends, and is sorted when it is first read. RocksDB's own vector memtable
// does that too, but fetches two entries from memory for each comparison.
//
// It takes no locks: the engine waits while the database works, and never writes during a read.

#include <algorithm>
#include <deque>
#include <vector>

#include "rocksdb/memtablerep.h"
#include "rocksdb/options.h"

using namespace rocksdb;

namespace {

// Past this many bytes in common, or below this many entries, whole keys are compared.
constexpr size_t kDeepest = 64;
constexpr ptrdiff_t kFewest = 4;
constexpr int kPrefetched = 8;

struct Entry {
  // The eight bytes of its key that it was last sorted by.
  uint64_t word;
  const char* record;
};

class AppendOnly : public MemTableRep {
 public:
  AppendOnly(const KeyComparator& compare, Allocator* allocator) : MemTableRep(allocator), compare_(compare) {}

  void Insert(KeyHandle record) override { entries_.push_back({0, static_cast<const char*>(record)}); }
  size_t ApproximateMemoryUsage() override { return entries_.size() * sizeof(Entry); }

  bool Contains(const char* record) const override {
    return std::any_of(entries_.begin(), entries_.end(),
                       [&](const Entry& entry) { return compare_(entry.record, record) == 0; });
  }

  // RocksDB's arena is not public, so the table keeps its cursors' memory itself.
  Iterator* GetIterator(Arena*) override {
    if (sorted_ < entries_.size()) Sort(entries_.data(), entries_.data() + entries_.size(), 0);
    sorted_ = entries_.size();
    return ::new (&cursors_.emplace_back()) Cursor(*this);
  }

 private:
  class Cursor : public Iterator {
   public:
    explicit Cursor(const AppendOnly& table) : table_(table), len_(table.sorted_), at_(len_) {}
    static void operator delete(void*) {}

    bool Valid() const override { return at_ < len_; }
    const char* key() const override { return table_.entries_[at_].record; }
    void Prev() override { at_--; }
    void SeekToFirst() override { at_ = 0; }
    void SeekToLast() override { at_ = len_ - 1; }
    void Seek(const Slice& key, const char*) override { at_ = CountWhile(key, 0); }
    void SeekForPrev(const Slice& key, const char*) override { at_ = CountWhile(key, 1) - 1; }

    void Next() override {
      if (++at_ + kPrefetched < len_) __builtin_prefetch(table_.entries_[at_ + kPrefetched].record);
    }

   private:
    size_t CountWhile(const Slice& key, int order_under) const {
      const Entry* first = table_.entries_.data();
      auto is_before = [&](const Entry& entry) { return table_.compare_(entry.record, key) < order_under; };
      return std::partition_point(first, first + len_, is_before) - first;
    }

    const AppendOnly& table_;
    size_t len_, at_;
  };

  struct alignas(Cursor) CursorMemory { char bytes[sizeof(Cursor)]; };

  // The keys of these entries agree in their first `depth` bytes, where a key that ends goes on in zeros.
  void Sort(Entry* first, Entry* last, size_t depth) {
    bool has_more = false;
    if (last - first >= kFewest && depth < kDeepest) {
      for (Entry* entry = first; entry < last; entry++) {
        if (entry + kPrefetched < last) __builtin_prefetch(entry[kPrefetched].record);
        Slice key = UserKey(entry->record);
        size_t len = key.size();
        has_more |= len > depth;
        entry->word = 0;
        for (size_t at = depth; at < depth + 8; at++) entry->word = entry->word << 8 | (at < len ? uint8_t(key[at]) : 0);
      }
    }
    if (!has_more) {
      return std::sort(first, last, [&](const Entry& a, const Entry& b) { return compare_(a.record, b.record) < 0; });
    }
    std::sort(first, last, [](const Entry& a, const Entry& b) { return a.word < b.word; });
    while (first < last) {
      Entry* end = std::find_if(first, last, [&](const Entry& entry) { return entry.word != first->word; });
      if (end - first > 1) Sort(first, end, depth + 8);
      first = end;
    }
  }

  const KeyComparator& compare_;
  std::vector<Entry> entries_;
  size_t sorted_ = 0;
  std::deque<CursorMemory> cursors_;
};

class AppendOnlyFactory : public MemTableRepFactory {
 public:
  const char* Name() const override { return "AppendOnlyFactory"; }

  using MemTableRepFactory::CreateMemTableRep;
  MemTableRep* CreateMemTableRep(const MemTableRep::KeyComparator& compare, Allocator* allocator,
                                 const SliceTransform*, Logger*) override {
    return new AppendOnly(compare, allocator);
  }
};

}  // namespace

// The C API's handle for options holds them as its only field.
extern "C" void shelflife_set_memtable(Options* options) {
  options->memtable_factory = std::make_shared<AppendOnlyFactory>();
}
