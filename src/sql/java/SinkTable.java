package shelflife;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** The table that a job's changes build: by primary key if it has one, and otherwise as a multiset. */
final class SinkTable {
    /** What a key or a row holds: with a primary key, its row; without, how often it is there. Null stands for nothing. */
    record Entry(String row, long count) {
        static long countOf(Entry entry) {
            return entry == null ? 0 : entry.count;
        }
    }

    /** {@code id} is a key's text, or without a primary key the row's. */
    record Change(String id, Entry before, Entry after) {}

    final Table table;
    /** Its index among the nodes that {@link Calls} follows. */
    final int index;
    long emitted;
    long rows;
    /** If set, it is told each change as it comes. */
    BiConsumer<RowKind, String> listener;
    private final Calls calls;
    private final RowText rowText;
    private final RowText keyText;
    private final Map<String, Entry> entries = new HashMap<>();
    /** What each entry that this step has touched held before it. */
    private final Map<String, Entry> touched = new LinkedHashMap<>();

    SinkTable(Table table, int index, Calls calls) {
        this.table = table;
        this.index = index;
        this.calls = calls;
        rowText = RowText.ofWhole(table);
        keyText = table.key.length > 0 ? new RowText(table, table.key) : null;
    }

    static boolean adds(RowKind kind) {
        return kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER;
    }

    static long hash(String text) {
        long hash = 0;
        for (int at = 0; at < text.length(); at++) {
            hash = (hash + text.charAt(at)) * 0x9e3779b97f4a7c15L;
        }
        return Calls.mix(hash);
    }

    /** To delete a row that is absent does nothing. */
    void write(RowData change, int cause) {
        emitted++;
        boolean adds = adds(change.getRowKind());
        String row = rowText.of(change);
        String id = keyText == null ? row : keyText.of(change);
        Entry old = entries.get(id);
        long count = keyText != null ? (adds ? 1 : 0) : Math.max(0, Entry.countOf(old) + (adds ? 1 : -1));
        if (count == 0) {
            entries.remove(id);
        } else {
            entries.put(id, new Entry(row, count));
        }
        rows += count - Entry.countOf(old);
        if (!touched.containsKey(id)) {
            touched.put(id, old);
        }
        calls.add(index, hash(id), cause, Calls.signed(hash(row), adds));
        if (listener != null) {
            listener.accept(change.getRowKind(), row);
        }
    }

    Entry get(String id) {
        return entries.get(id);
    }

    /** The changes are net, because with any TTL at all aggregates repeat updates that change nothing. */
    List<Change> endStep() {
        if (touched.isEmpty()) {
            return List.of();
        }
        List<Change> changes = new ArrayList<>(touched.size());
        touched.forEach((id, before) -> {
            Entry after = entries.get(id);
            if (!Objects.equals(before, after)) {
                changes.add(new Change(id, before, after));
            }
        });
        touched.clear();
        return changes;
    }
}
