package shelflife;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import shelflife.SinkTable.Change;
import shelflife.SinkTable.Entry;

/** One sink's table against the twin's. Of the twin's, it holds only the entries that differ. */
final class SinkComparison {
    /** The net changes of one key or row in a step, where they differ. A side that did not change it has null. */
    record Difference(String id, Change expected, Change actual) {}

    final SinkTable sink;
    /** By id. A value is null where the twin has nothing. */
    final Map<String, Entry> twinEntries = new HashMap<>();
    /** The size of the symmetric difference of the two tables. */
    long wrongRows;

    SinkComparison(SinkTable sink) {
        this.sink = sink;
    }

    List<Difference> compare(List<Change> twin, List<Change> own) {
        if (isPlainlyAlike(twin, own)) {
            return List.of();
        }
        Map<String, Change[]> byId = new LinkedHashMap<>();
        twin.forEach(change -> byId.computeIfAbsent(change.id(), id -> new Change[2])[0] = change);
        own.forEach(change -> byId.computeIfAbsent(change.id(), id -> new Change[2])[1] = change);
        List<Difference> differences = new ArrayList<>();
        byId.forEach((id, pair) -> {
            Entry ownAfter = sink.get(id);
            Entry ownBefore = pair[1] == null ? ownAfter : pair[1].before();
            Entry twinBefore = twinEntries.getOrDefault(id, ownBefore);
            Entry twinAfter = pair[0] == null ? twinBefore : pair[0].after();
            wrongRows += distance(twinAfter, ownAfter) - distance(twinBefore, ownBefore);
            if (Objects.equals(twinAfter, ownAfter)) {
                twinEntries.remove(id);
            } else {
                twinEntries.put(id, twinAfter);
            }
            Change expected = pair[0] == null ? null : new Change(id, twinBefore, twinAfter);
            if (expected == null || pair[1] == null || !isSameChange(expected, pair[1])) {
                differences.add(new Difference(id, expected, pair[1]));
            }
        });
        return differences;
    }

    /** The usual case: the same changes in the same order, to entries that were the same. */
    private boolean isPlainlyAlike(List<Change> twin, List<Change> own) {
        if (twin.size() != own.size()) {
            return false;
        }
        for (int at = 0; at < twin.size(); at++) {
            Change expected = twin.get(at);
            if (!expected.id().equals(own.get(at).id()) || !Objects.equals(expected.after(), own.get(at).after())
                    || twinEntries.containsKey(expected.id())) {
                return false;
            }
        }
        return true;
    }

    private boolean isSameChange(Change one, Change other) {
        return sink.table.key.length > 0 ? Objects.equals(one.after(), other.after()) : added(one) == added(other);
    }

    static long added(Change change) {
        return Entry.countOf(change.after()) - Entry.countOf(change.before());
    }

    private static long distance(Entry one, Entry other) {
        boolean isSameRow = one == null || other == null || one.row().equals(other.row());
        return isSameRow ? Math.abs(Entry.countOf(one) - Entry.countOf(other)) : one.count() + other.count();
    }
}
