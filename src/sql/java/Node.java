package shelflife;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.streaming.api.operators.StreamOperator;

/** One node of a running graph: a source, an operator or a sink. */
final class Node {
    private static final Pattern NAME = Pattern.compile("(.*)\\[(\\d+)].*");

    final int plan;
    /** Flink's name for it, and the id of the plan's node that made it. */
    final String name;
    final int planNode;
    final List<Node> inputs = new ArrayList<>();
    /** Null for a source or a sink. */
    StreamOperator<?> operator;
    SinkTable sink;
    /** Its index among the job's keyed operators, which the sinks follow. -1 for any other. */
    int index = -1;
    /** The call whose results it is giving now, as an index into {@link Calls}, or -1. */
    int call = -1;
    /** For a keyed operator that is being given a row: the call which made that row, and the row's signed hash. */
    int cause = -1;
    long input;
    long emitted;

    Node(int plan, String operatorName) {
        this.plan = plan;
        Matcher parts = NAME.matcher(operatorName);
        name = parts.matches() ? parts.group(1) : operatorName;
        planNode = parts.matches() ? Integer.parseInt(parts.group(2)) : -1;
    }

    /** The same in every run of a job. */
    String id() {
        return plan + "/" + planNode + "/" + name;
    }
}
