package shelflife;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.util.RawValue;
import shelflife.Expiries.Expiry;
import shelflife.SinkComparison.Difference;
import shelflife.SinkTable.Change;
import shelflife.SinkTable.Entry;

/** Sends shelflife what each step did to one sink, against what it did to the twin's. */
final class SinkLog {
    private enum Outcome { NO_CHANGE, RIGHT, MISSING, EXTRA, DIFFERENT, NOT_BY_TTL }

    /** Of each cause, the first so many wrong results are sent as examples, then as many of every second, and so on. */
    private static final int EXAMPLES = 32;
    private static final int ROWS_PER_EXAMPLE = 6;

    private final SinkComparison comparison;
    private final SinkTable sink;
    private final TtlRun run;
    private final Bytes changes = new Bytes();
    private final Map<Integer, Long> wrongByCause = new HashMap<>();
    private int changeCount;
    private long sentEmitted;

    SinkLog(SinkTable sink, TtlRun run, boolean sendsChanges) {
        this.sink = sink;
        this.run = run;
        comparison = new SinkComparison(sink);
        if (sendsChanges) {
            sink.listener = (kind, row) -> {
                RunOutput.putText(changes.put(kind.toByteValue()), row);
                changeCount++;
            };
        }
    }

    /** The first sink has a record for every event, so that events can be counted. */
    void endStep(Step step, List<Change> twin) throws IOException {
        List<Change> own = sink.endStep();
        boolean isEvent = step.kind() == Step.Kind.EVENT;
        if (twin.isEmpty() && sink.emitted == sentEmitted && !(isEvent && sink.table.index == 0)) {
            return;
        }
        List<Difference> differences = comparison.compare(twin, own);
        Outcome outcome = twin.isEmpty() ? Outcome.NO_CHANGE : Outcome.RIGHT;
        int cause = 0;
        if (!differences.isEmpty()) {
            Expiry expiry = differences.stream().map(difference -> run.causeOf(sink, difference.id()))
                    .filter(each -> each != null).findFirst().orElse(null);
            outcome = expiry == null && !run.isDeterministic ? Outcome.NOT_BY_TTL
                    : differences.stream().allMatch(each -> each.actual() == null) ? Outcome.MISSING
                    : differences.stream().allMatch(each -> each.expected() == null) ? Outcome.EXTRA : Outcome.DIFFERENT;
            cause = expiry == null ? 0 : run.numberOf(expiry) + 1;
            long number = wrongByCause.merge(cause, 1L, Long::sum);
            if (outcome != Outcome.NOT_BY_TTL && number % Long.highestOneBit(number / EXAMPLES + 1) == 0) {
                sendExample(step, differences, expiry);
            }
        }
        int flags = outcome.ordinal() << 2 | (twin.isEmpty() ? 0 : 2) | (isEvent ? 1 : 0);
        run.output.begin(step.time(), sink.index).number(flags).number(sink.emitted - sentEmitted).number(cause)
                .number(sink.rows).number(comparison.wrongRows).number(changeCount).append(changes);
        sentEmitted = sink.emitted;
        changes.clear();
        changeCount = 0;
    }

    private void sendExample(Step step, List<Difference> differences, Expiry expiry) throws IOException {
        ObjectNode example = run.describe(step, expiry).put("sink", sink.table.index);
        ArrayNode expected = example.putArray("expected");
        ArrayNode actual = example.putArray("actual");
        for (Difference difference : differences.subList(0, Math.min(differences.size(), ROWS_PER_EXAMPLE))) {
            addChange(expected, difference.expected());
            addChange(actual, difference.actual());
        }
        run.output.connection.send(Connection.EXAMPLE, example);
    }

    /** As Flink's number for its kind, and its row. */
    private void addChange(ArrayNode list, Change change) {
        if (change != null) {
            long added = SinkComparison.added(change);
            Entry entry = added < 0 ? change.before() : change.after();
            list.addArray().add(added > 0 ? 0 : added == 0 ? 2 : 3).addRawValue(new RawValue(entry.row()));
        }
    }

    /** Each entry in which the two tables differ now. */
    void sendFinalRows() throws IOException {
        for (Map.Entry<String, Entry> differing : new TreeMap<>(comparison.twinEntries).entrySet()) {
            ObjectNode json = Json.object().put("sink", sink.table.index);
            putEntry(json, "expected", differing.getValue());
            putEntry(json, "actual", sink.get(differing.getKey()));
            run.output.connection.send(Connection.FINAL_ROW, json);
        }
    }

    private static void putEntry(ObjectNode json, String name, Entry entry) {
        if (entry != null) {
            json.putArray(name).add(entry.count()).addRawValue(new RawValue(entry.row()));
        }
    }
}
