package shelflife;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactoryUtil;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/** A job's operators under some TTLs, open on the heap, in the thread that made them. */
final class Dataflow {
    /** Makes the log of a keyed operator's state calls. */
    interface Tapping extends BiFunction<Node, AbstractKeyedStateBackend<Object>, StateLog<Object>> {}

    /** Each comes after its inputs. */
    final List<Node> nodes = new ArrayList<>();
    final List<SinkTable> sinks = new ArrayList<>();
    final Calls calls = new Calls();
    final RunContext context = RunContext.begin();
    private final List<SourceNode> sources = new ArrayList<>();
    private final List<Script.Translated> graphs;
    private final PlannedJob job;
    private long events;

    Dataflow(PlannedJob job, long[] ttls) {
        this.job = job;
        graphs = job.translate(ttls);
        job.script.connectors.sources.stream().filter(table -> table.isLookedUp)
                .forEach(table -> context.lookups.put(table.index, new LookupRows(table)));
    }

    /** With no {@code tapping}, state calls are not logged. */
    void open(long start, Tapping tapping) throws Exception {
        context.time.now = start;
        job.script.connectors.sinks.forEach(table -> sinks.add(new SinkTable(table, job.keyed.size() + table.index, calls)));
        for (int plan = 0; plan < graphs.size(); plan++) {
            open(plan, new Host(context.time), tapping);
        }
    }

    /** Opens a plan's operators from the sinks backwards, as a task does. */
    @SuppressWarnings("unchecked")
    private void open(int plan, Host host, Tapping tapping) throws Exception {
        StreamGraph graph = graphs.get(plan).graph();
        SortedMap<Integer, StreamConfig> configs = new TreeMap<>(Comparator.reverseOrder());
        graph.getJobGraph().getVertices().forEach(vertex -> {
            StreamConfig config = new StreamConfig(vertex.getConfiguration());
            configs.put(config.getVertexID(), config);
        });
        SortedMap<Integer, Node> byId = new TreeMap<>();
        configs.keySet().forEach(id -> byId.put(id, new Node(plan, graph.getStreamNode(id).getOperatorName())));
        Map<List<Integer>, List<Wire>> peers = new HashMap<>();
        int firstSource = sources.size();
        for (StreamConfig config : configs.values()) {
            StreamNode declared = graph.getStreamNode(config.getVertexID());
            Node node = byId.get(declared.getId());
            Wires wires = new Wires(node);
            for (StreamEdge edge : declared.getOutEdges()) {
                List<Wire> same = peers.computeIfAbsent(List.of(edge.getTargetId(), edge.getTypeNumber()), input -> new ArrayList<>());
                Wire wire = new Wire(edge, byId.get(edge.getTargetId()), declared.getTypeSerializerOut(), same);
                same.add(wire);
                wires.list.add(wire);
                wire.to.inputs.add(node);
            }
            if (declared.getInEdges().isEmpty()) {
                SourceNode source = graphs.get(plan).sources().get(declared.getId());
                if (source == null) {
                    throw new IllegalArgumentException("rows written as VALUES are not run here; read them from a table");
                }
                source.open(wires, context.time);
                sources.add(firstSource, source);
            } else if (declared.getOutEdges().isEmpty()) {
                node.sink = sinks.get(job.sinkOf(node));
                node.index = node.sink.index;
            } else {
                node.index = job.keyed.indexOf(node.id());
                var factory = (StreamOperatorFactory<RowData>) SqlNow.patchGeneratedCode(config.getStreamOperatorFactory(Host.LOADER));
                node.operator = StreamOperatorFactoryUtil.createOperator(factory, host, config, wires.asOutput(), null).f0;
                node.operator.initializeState(host.initializer(backend(node, tapping)));
                node.operator.open();
                Internals.retimeCaches(node.operator, () -> context.time.now);
            }
        }
        nodes.addAll(byId.values());
    }

    /** The heap, with each keyed call noted. It is a proxy because the interface differs between releases. */
    @SuppressWarnings("unchecked")
    private StateBackend backend(Node node, Tapping tapping) {
        StateBackend heap = new HashMapStateBackend();
        return (StateBackend) Proxy.newProxyInstance(Host.LOADER, new Class<?>[] {StateBackend.class}, (proxy, method, args) -> {
            try {
                Object made = method.invoke(heap, args);
                if (!(made instanceof AbstractKeyedStateBackend<?> any)) {
                    return made;
                }
                AbstractKeyedStateBackend<Object> keyed = (AbstractKeyedStateBackend<Object>) any;
                keyed.registerKeySelectionListener(key -> calls.begin(node, key));
                return tapping == null ? keyed : new TappedKeyedBackend<>(keyed, tapping.apply(node, keyed));
            } catch (InvocationTargetException fault) {
                throw fault.getCause();
            }
        });
    }

    void feed(Step step) {
        context.random.setSeed(Calls.mix(++events));
        LookupRows lookups = context.lookups.get(step.table());
        if (lookups != null) {
            step.rows().forEach(lookups::apply);
        }
        for (SourceNode source : sources) {
            if (source.table == step.table()) {
                for (GenericRowData row : step.rows()) {
                    source.feed(row);
                }
            }
        }
    }

    /** Lets time pass until the next step, or ends the input: the last watermark comes, and buffers are flushed. */
    void runUntil(Step next) throws Exception {
        if (next.kind() != Step.Kind.END) {
            context.time.advance(next.time());
            return;
        }
        sources.forEach(source -> source.emitWatermark(Watermark.MAX_WATERMARK));
        for (Node node : nodes) {
            if (node.operator instanceof BoundedOneInput bounded) {
                bounded.endInput();
            }
            if (node.operator != null) {
                node.operator.finish();
            }
        }
    }

    void close() throws Exception {
        for (Node node : nodes) {
            if (node.operator != null) {
                node.operator.close();
            }
        }
    }
}
