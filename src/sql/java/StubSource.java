package shelflife;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;

/** A source for the planner to plan with. It never runs: a plan runs with a {@link RestoredSource} in its place. */
class StubSource implements ScanTableSource, SupportsReadingMetadata {
    final Table table;

    StubSource(Table table) {
        this.table = table;
    }

    /** One of a connector that may answer lookups. */
    static final class Lookup extends StubSource implements LookupTableSource {
        Lookup(Table table) {
            super(table);
        }

        @Override
        public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
            return LookupFunctionProvider.of(new LookupRows.Function(-1, new int[0], null));
        }
    }

    static final class Watermarked extends StubSource implements SupportsWatermarkPushDown {
        Watermarked(Table table) {
            super(table);
        }

        @Override
        public void applyWatermark(WatermarkStrategy<RowData> strategy) {}
    }

    DataStream<RowData> stream(ScanContext context, StreamExecutionEnvironment environment) {
        throw new IllegalStateException("a source for planning was translated");
    }

    @Override
    public final ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        return new DataStreamScanProvider() {
            @Override
            public boolean isBounded() {
                return false;
            }

            @Override
            public DataStream<RowData> produceDataStream(ProviderContext provider, StreamExecutionEnvironment environment) {
                return stream(context, environment);
            }
        };
    }

    @Override
    public final ChangelogMode getChangelogMode() {
        return table.changelogMode();
    }

    @Override
    public final Map<String, DataType> listReadableMetadata() {
        return table.metadata();
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType produced) {}

    @Override
    public final boolean supportsMetadataProjection() {
        return false;
    }

    @Override
    public final DynamicTableSource copy() {
        return this;
    }

    @Override
    public final String asSummaryString() {
        return table.id.getObjectName();
    }

    @Override
    public final boolean equals(Object other) {
        return other instanceof StubSource source && source.table.id.equals(table.id);
    }

    @Override
    public final int hashCode() {
        return table.id.hashCode();
    }
}
