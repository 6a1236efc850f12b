package shelflife;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.util.RawValue;
import shelflife.Expiries.Expiry;

/** The job under some TTLs. It takes its input from the twin's trace, and compares each step with that. */
final class TtlRun {
    final PlannedJob job;
    final long[] ttls;
    final RunOutput output;
    /** If it is not, only a difference that an expiry leads to counts as wrong. */
    final boolean isDeterministic;
    private final Trace trace;
    private final boolean sendsChanges;
    private final List<OperatorLog> operators = new ArrayList<>();
    private final List<SinkLog> sinks = new ArrayList<>();
    private final Set<String> unlisted = new TreeSet<>();
    private final Calls twinCalls = new Calls();
    private final Dataflow flow;
    private Blame blame;
    private Step last;
    /** Set once an operator has thrown. Flink would restart and throw again, so the job gives nothing more. */
    private ObjectNode failure;
    private Expiry causeOfFailure;

    TtlRun(Trace trace, JsonNode request, Connection connection) throws IOException {
        this.trace = trace;
        job = trace.job;
        ttls = Json.MAPPER.treeToValue(request.get("ttls"), long[].class);
        isDeterministic = request.get("is_deterministic").asBoolean();
        sendsChanges = request.get("sends_changes").asBoolean();
        output = new RunOutput(connection);
        flow = new Dataflow(job, ttls);
    }

    void run() throws Exception {
        List<RowReader> readers = RowReader.of(job);
        long position = 0;
        long events = 0;
        try {
            while (last == null || last.kind() != Step.Kind.END) {
                ByteBuffer block = trace.blockAt(position);
                position += Integer.BYTES + block.limit();
                while (block.hasRemaining()) {
                    take(Step.read(block, readers), block);
                    events += last.kind() == Step.Kind.EVENT ? 1 : 0;
                    output.sendIfFull();
                }
                output.send();
                output.connection.send(Connection.PROGRESS, Json.object().put("time", last.time()).put("events", events)
                        .putPOJO("failure", failure).putPOJO("unlisted", unlisted));
            }
            for (SinkLog sink : sinks) {
                sink.sendFinalRows();
            }
            output.connection.send(Connection.END, Json.object());
        } finally {
            flow.close();
        }
    }

    private void open(long start) throws Exception {
        flow.open(start, (node, backend) -> {
            operators.add(new OperatorLog(node, backend, this, unlisted));
            return operators.get(operators.size() - 1).log;
        });
        blame = new Blame(flow, job.keyed.size());
        operators.forEach(operator -> operator.reportTo(blame));
        flow.sinks.forEach(sink -> sinks.add(new SinkLog(sink, this, sendsChanges)));
    }

    /** Ends the last step, whose outcome in the twin comes next in {@code block}, and begins this one. */
    private void take(Step step, ByteBuffer block) throws Exception {
        if (last == null) {
            open(step.time());
            last = new Step(Step.Kind.TIME, step.time(), -1, 0, List.of());
        }
        unlessFailed(() -> flow.runUntil(step));
        for (OperatorLog operator : operators) {
            operator.endStep(flow.context.time.now);
        }
        twinCalls.read(block);
        blame.endStep(flow.calls, twinCalls);
        for (int sink = 0; sink < sinks.size(); sink++) {
            sinks.get(sink).endStep(last, Twin.readChanges(block, flow.sinks.get(sink).table));
        }
        flow.calls.size = 0;
        flow.nodes.forEach(node -> node.call = -1);
        last = step;
        unlessFailed(() -> flow.feed(step));
    }

    private interface Work {
        void run() throws Exception;
    }

    private void unlessFailed(Work work) {
        try {
            if (failure == null) {
                work.run();
            }
        } catch (Exception fault) {
            operators.forEach(operator -> operator.endStep(flow.context.time.now));
            Node node = fault instanceof Wires.Failure known ? known.node : flow.nodes.get(flow.nodes.size() - 1);
            causeOfFailure = blame.at(node);
            failure = describe(last, causeOfFailure).put("message", SqlError.messageOf(fault))
                    .put("operator", node.index >= 0 && node.sink == null ? node.index : null)
                    .put("flink_name", fault instanceof Wires.Failure ? node.name : "timer");
        }
    }

    Expiry causeOf(SinkTable sink, String id) {
        return failure != null ? causeOfFailure : blame.of(sink, id);
    }

    /** The index of an expiry's state among all the job's. */
    int numberOf(Expiry expiry) {
        return job.states.subList(0, expiry.operator()).stream().mapToInt(List::size).sum() + expiry.state();
    }

    /** A step's time and row, and the expiry behind what it did. */
    ObjectNode describe(Step step, Expiry expiry) {
        ObjectNode json = Json.object().put("time", step.time());
        if (!step.rows().isEmpty()) {
            String row = RowText.ofWhole(job.script.connectors.sources.get(step.table())).of(step.rows().get(step.rows().size() - 1));
            json.putObject("input").put("table", step.table()).put("line", step.line()).putRawValue("row", new RawValue(row));
        }
        if (expiry != null) {
            json.putObject("expiry").put("state", numberOf(expiry)).put("key", expiry.key()).put("at_ms", expiry.at());
        }
        return json;
    }
}
