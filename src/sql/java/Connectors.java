package shelflife;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;

/** Stands in for every connector. A module's factories win over the 'connector' option, so no real one is looked for. */
final class Connectors implements org.apache.flink.table.module.Module, DynamicTableSourceFactory, DynamicTableSinkFactory {
    /** The tables that the plans read and write, each once. They are listed as the plans are first translated. */
    final List<Table> sources = new ArrayList<>();
    final List<Table> sinks = new ArrayList<>();
    private final boolean pushesWatermarks;
    /** By node. Null until the script has been planned. */
    private Map<Integer, SourceNode> nodes;

    /** With {@code pushesWatermarks}, a Kafka source makes its own watermarks, as in a plan that is to be deployed. */
    Connectors(boolean pushesWatermarks) {
        this.pushesWatermarks = pushesWatermarks;
    }

    /** Returns where the next translation will list its source nodes. */
    Map<Integer, SourceNode> startRestoring() {
        nodes = new HashMap<>();
        return nodes;
    }

    private static Table listed(List<Table> tables, Context context) {
        return tables.stream().filter(table -> table.id.equals(context.getObjectIdentifier())).findFirst().orElseGet(() -> {
            tables.add(new Table(tables.size(), context));
            return tables.get(tables.size() - 1);
        });
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        if (nodes != null) {
            return new RestoredSource(listed(sources, context), nodes);
        }
        Table table = new Table(-1, context);
        return table.isKafka() && pushesWatermarks ? new StubSource.Watermarked(table)
                : table.isStream() ? new StubSource(table) : new StubSource.Lookup(table);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new StubSink(nodes == null ? new Table(-1, context) : listed(sinks, context));
    }

    @Override
    public Optional<DynamicTableSourceFactory> getTableSourceFactory() {
        return Optional.of(this);
    }

    @Override
    public Optional<DynamicTableSinkFactory> getTableSinkFactory() {
        return Optional.of(this);
    }

    @Override
    public String factoryIdentifier() {
        return "shelflife";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }
}
