package shelflife;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The job with no TTL. For each step its trace has the step itself, and then the calls and changes of the one before. */
final class Twin {
    private static final int BLOCK_BYTES = 1 << 18;

    private final Trace trace;
    private final DataOutputSerializer out = new DataOutputSerializer(2 * BLOCK_BYTES);
    private Step last;

    private Twin(Trace trace) {
        this.trace = trace;
    }

    /** A failure goes into the trace, for the runs to report. */
    static void run(Connection connection, Trace trace) {
        Twin twin = new Twin(trace);
        try {
            twin.follow(connection);
        } catch (Exception | LinkageError | AssertionError | VirtualMachineError fault) {
            boolean isOfRow = fault instanceof Wires.Failure && twin.last != null && twin.last.table() >= 0;
            trace.fail(!isOfRow ? SqlError.of(fault) : SqlError.atRow(twin.last.table(), twin.last.line(),
                    "Flink's " + ((Wires.Failure) fault).node.name + " fails at this row, even with no TTL: " + SqlError.messageOf(fault)));
        }
    }

    private void follow(Connection connection) throws Exception {
        List<RowReader> readers = RowReader.of(trace.job);
        Dataflow flow = new Dataflow(trace.job, trace.job.noTtls());
        while (last == null || last.kind() != Step.Kind.END) {
            ByteBuffer in = ByteBuffer.wrap(connection.read().bytes());
            while (in.hasRemaining()) {
                int start = in.position();
                Step step = Step.read(in, readers);
                out.write(in.array(), start, in.position() - start);
                if (last == null) {
                    flow.open(step.time(), null);
                }
                flow.runUntil(step);
                writeOutcome(flow);
                last = step;
                flow.feed(step);
                if (out.length() >= BLOCK_BYTES || !in.hasRemaining()) {
                    trace.add(out.getSharedBuffer(), out.length());
                    out.clear();
                }
            }
        }
        flow.close();
    }

    private void writeOutcome(Dataflow flow) throws IOException {
        flow.calls.write(out);
        flow.calls.size = 0;
        flow.nodes.forEach(node -> node.call = -1);
        for (SinkTable sink : flow.sinks) {
            List<SinkTable.Change> changes = sink.endStep();
            out.writeInt(changes.size());
            for (SinkTable.Change change : changes) {
                writeText(change.id());
                out.writeLong(SinkTable.Entry.countOf(change.after()));
                if (change.after() != null && sink.table.key.length > 0) {
                    writeText(change.after().row());
                }
            }
        }
    }

    private void writeText(String text) throws IOException {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    /** One sink's changes in a step. They do not say what was there before. */
    static List<SinkTable.Change> readChanges(ByteBuffer in, Table table) {
        int size = in.getInt();
        List<SinkTable.Change> changes = size == 0 ? List.of() : new ArrayList<>(size);
        while (changes.size() < size) {
            String id = Step.readText(in);
            long count = in.getLong();
            changes.add(new SinkTable.Change(id, null,
                    count == 0 ? null : new SinkTable.Entry(table.key.length > 0 ? Step.readText(in) : id, count)));
        }
        return changes;
    }
}
