package shelflife;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsWritingMetadata;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

/** A sink that takes upserts if its table has a primary key, and otherwise whatever the query gives. It never runs. */
final class StubSink implements DynamicTableSink, SupportsWritingMetadata, SupportsPartitioning {
    private final Table table;

    StubSink(Table table) {
        this.table = table;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode offered) {
        return table.key.length > 0 ? Table.mode(RowKind.INSERT, RowKind.UPDATE_AFTER, RowKind.DELETE)
                : offered.containsOnly(RowKind.INSERT) ? offered : ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        return SinkV2Provider.of(new DiscardingSink<>());
    }

    @Override
    public Map<String, DataType> listWritableMetadata() {
        return new LinkedHashMap<>(table.metadata());
    }

    @Override
    public void applyWritableMetadata(List<String> keys, DataType consumed) {}

    @Override
    public void applyStaticPartition(Map<String, String> partition) {}

    @Override
    public DynamicTableSink copy() {
        return this;
    }

    @Override
    public String asSummaryString() {
        return table.id.getObjectName();
    }
}
