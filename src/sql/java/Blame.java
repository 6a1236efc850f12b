package shelflife;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import shelflife.Expiries.Expiry;

/**
 * Traces differences to the expiry that caused them. An operator's key is marked when it meets an expired entry, and when
 * it gets a row that the twin's does not, or lacks one, from a call whose key is marked. The latest mark counts.
 */
final class Blame {
    private record Input(int node, long key, long hash) {}

    private record Unmatched(Calls calls, int call) {}

    /** By node, and then by key. */
    private final List<Map<Long, Expiry>> marks = new ArrayList<>();
    /** By node: the latest mark of any of its keys. */
    private final Expiry[] latest;
    private final Node[] nodes;
    private final int keyed;
    private boolean isAnyMarked;

    Blame(Dataflow flow, int keyed) {
        this.keyed = keyed;
        nodes = new Node[keyed + flow.sinks.size()];
        flow.nodes.stream().filter(node -> node.index >= 0).forEach(node -> nodes[node.index] = node);
        latest = new Expiry[nodes.length];
        while (marks.size() < nodes.length) {
            marks.add(new HashMap<>());
        }
    }

    void mark(int node, long key, Expiry expiry) {
        marks.get(node).put(key, expiry);
        latest[node] = expiry;
        isAnyMarked = true;
    }

    /** Passes marks downstream, along the rows in which a step differs from the twin's. */
    void endStep(Calls own, Calls twin) {
        marks.subList(keyed, marks.size()).replaceAll(ofSink -> ofSink.isEmpty() ? ofSink : new HashMap<>());
        if (!isAnyMarked || own.isSameAs(twin)) {
            return;
        }
        Map<Input, Integer> surplus = new HashMap<>();
        for (Calls calls : List.of(own, twin)) {
            for (int call = 0; call < calls.size; call++) {
                surplus.merge(inputOf(calls, call), Long.signum(calls.input(call)) * (calls == own ? 1 : -1), Integer::sum);
            }
        }
        List<Unmatched> unmatched = new ArrayList<>();
        for (Calls calls : List.of(twin, own)) {
            for (int call = 0; call < calls.size; call++) {
                // A sink may get the same row as the twin's, and differ in whether that changes its table.
                if (surplus.get(inputOf(calls, call)) != 0 || calls.node(call) >= keyed) {
                    unmatched.add(new Unmatched(calls, call));
                }
            }
        }
        unmatched.sort(Comparator.comparingInt(each -> each.calls.node(each.call)));
        for (Unmatched each : unmatched) {
            int node = each.calls.node(each.call);
            int cause = each.calls.cause(each.call);
            // An operator without keys that buffers rows, as a local aggregate does, hides which call they came from.
            Expiry expiry = cause < 0 ? latestUpstream(nodes[node]) : origin(each.calls, cause);
            if (expiry != null) {
                mark(node, each.calls.key(each.call), expiry);
            }
        }
    }

    private static Input inputOf(Calls calls, int call) {
        return new Input(calls.node(call), calls.key(call), Math.abs(calls.input(call)));
    }

    private Expiry origin(Calls calls, int first) {
        for (int call = first; call >= 0; call = calls.cause(call)) {
            Expiry expiry = marks.get(calls.node(call)).get(calls.key(call));
            if (expiry != null) {
                return expiry;
            }
        }
        return null;
    }

    private Expiry latestUpstream(Node node) {
        return node.inputs.stream().map(input -> input.index >= 0 ? latest[input.index] : latestUpstream(input))
                .filter(expiry -> expiry != null).max(Comparator.comparingLong(Expiry::at)).orElse(null);
    }

    /** Why a sink's key or row differs in this step. Null if no expiry leads to it. */
    Expiry of(SinkTable sink, String id) {
        return marks.get(sink.index).get(SinkTable.hash(id));
    }

    /** The latest expiry that an operator has met, or that has reached it. */
    Expiry at(Node node) {
        return node.index >= 0 && latest[node.index] != null ? latest[node.index] : latestUpstream(node);
    }
}
