package shelflife;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsPartitionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** A source of a compiled plan. It takes on whatever work the plan has pushed into the real connector. */
final class RestoredSource extends StubSource implements LookupTableSource, SupportsWatermarkPushDown,
        SupportsProjectionPushDown, SupportsFilterPushDown, SupportsLimitPushDown, SupportsPartitionPushDown {
    private final Map<Integer, SourceNode> nodes;
    private int[][] physical;
    private List<String> metadata = List.of();
    private WatermarkStrategy<RowData> watermarks;

    RestoredSource(Table table, Map<Integer, SourceNode> nodes) {
        super(table);
        this.nodes = nodes;
        physical = IntStream.range(0, table.physical).mapToObj(column -> new int[] {column}).toArray(int[][]::new);
    }

    private Projection projection() {
        List<int[]> paths = new ArrayList<>(List.of(physical));
        for (String key : metadata) {
            IntStream columns = IntStream.range(table.physical, table.columns.size());
            paths.add(new int[] {columns.filter(column -> table.metadataKey(column).equals(key)).findFirst().orElseThrow()});
        }
        return new Projection(table, paths);
    }

    /** The source in it never runs: it marks the node where the table's rows go in. */
    @Override
    DataStream<RowData> stream(ScanContext context, StreamExecutionEnvironment environment) {
        Projection projection = projection();
        DataStream<RowData> stream = environment.fromSource(
                new DataGeneratorSource<>(index -> null, 1, context.<RowData>createTypeInformation(RowType.of(false, projection.types))),
                WatermarkStrategy.noWatermarks(), asSummaryString());
        table.isScanned = true;
        nodes.put(stream.getId(), new SourceNode(table.index, projection, watermarks));
        return stream;
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        table.isLookedUp = true;
        int[] keys = List.of(context.getKeys()).stream().mapToInt(path -> path[0]).toArray();
        return LookupFunctionProvider.of(new LookupRows.Function(table.index, keys, projection()));
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType produced) {
        metadata = keys;
    }

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
        watermarks = strategy;
    }

    @Override
    public boolean supportsNestedProjection() {
        return true;
    }

    @Override
    public void applyProjection(int[][] paths, DataType produced) {
        physical = paths;
    }

    /** The plan of a file's source keeps its filter in the next operator too. Others rely on the connector for it. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        if (!filters.isEmpty() && !"filesystem".equals(table.options.get("connector"))) {
            throw pushedDown("a filter");
        }
        return Result.of(filters, filters);
    }

    /** The plan keeps the limit as an operator too. */
    @Override
    public void applyLimit(long limit) {}

    @Override
    public Optional<List<Map<String, String>>> listPartitions() {
        return Optional.empty();
    }

    @Override
    public void applyPartitions(List<Map<String, String>> partitions) {
        throw pushedDown("a choice of partitions");
    }

    private TableException pushedDown(String what) {
        return new TableException("this plan leaves " + what + " of " + asSummaryString()
                + " to its connector, which is not run here; give the SQL instead");
    }
}
