package shelflife;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;

/** A table as its DDL declares it, and the kind of changes that its real connector would give. */
final class Table {
    private static final Set<String> CHANGE_FORMATS = Set.of("debezium", "canal", "maxwell", "ogg", "changelog");
    /** With a primary key, these give a changelog that has only each key's new row. */
    private static final Set<String> KEYED_STORES = Set.of("paimon", "hudi", "fluss");
    private static final Set<String> APPEND_ONLY = Set.of(
            "kafka", "filesystem", "datagen", "faker", "kinesis", "pulsar", "rabbitmq", "pubsub", "jdbc", "hbase", "nexmark",
            "mongodb", "elasticsearch", "redis", "iceberg", "hive", "paimon", "hudi", "fluss", "values", "socket");

    enum Changes { APPEND, UPSERT, RETRACT }

    final int index;
    final ObjectIdentifier id;
    /** The physical columns, and then those of metadata. */
    final List<Column> columns = new ArrayList<>();
    final int physical;
    final int[] key;
    final Map<String, String> options;
    private final ResolvedSchema schema;
    /** How the plans use it. */
    boolean isScanned;
    boolean isLookedUp;

    Table(int index, DynamicTableFactory.Context context) {
        this.index = index;
        id = context.getObjectIdentifier();
        schema = context.getCatalogTable().getResolvedSchema();
        options = context.getCatalogTable().getOptions();
        key = context.getPrimaryKeyIndexes();
        schema.getColumns().stream().filter(Column::isPhysical).forEach(columns::add);
        physical = columns.size();
        schema.getColumns().stream().filter(Column.MetadataColumn.class::isInstance).forEach(columns::add);
    }

    LogicalType type(int column) {
        return columns.get(column).getDataType().getLogicalType();
    }

    String metadataKey(int column) {
        return ((Column.MetadataColumn) columns.get(column)).getMetadataKey().orElse(columns.get(column).getName());
    }

    /** A format's keys come first, as Kafka's connector has them. */
    Map<String, DataType> metadata() {
        Map<String, DataType> types = new LinkedHashMap<>();
        Stream.iterate(physical, column -> column < columns.size(), column -> column + 1)
                .sorted(Comparator.comparing(column -> !metadataKey(column).startsWith("value.")))
                .forEach(column -> types.put(metadataKey(column), columns.get(column).getDataType()));
        return types;
    }

    private String connector() {
        return options.getOrDefault("connector", "").toLowerCase(Locale.ROOT);
    }

    boolean isKafka() {
        return connector().endsWith("kafka");
    }

    /** Whether its connector is known to answer no lookups. */
    boolean isStream() {
        return isKafka() || connector().endsWith("-cdc");
    }

    Changes changes() {
        String format = options.getOrDefault("value.format", options.getOrDefault("format", "")).toLowerCase(Locale.ROOT);
        String mode = options.getOrDefault("debezium.changelog-mode", options.getOrDefault("changelog-mode", ""));
        boolean isKeyedStore = KEYED_STORES.contains(connector()) && key.length > 0;
        boolean hasOldRows = options.getOrDefault("changelog-producer", "none").matches("input|lookup|full-compaction")
                || options.getOrDefault("changelog.enabled", "").equals("true") || connector().equals("fluss");
        if (connector().startsWith("upsert-") || mode.equals("upsert") || (mode.contains("UA") && !mode.contains("UB"))) {
            return Changes.UPSERT;
        } else if (connector().equals("mongodb-cdc")) {
            return options.getOrDefault("scan.full-changelog", "").equals("true") ? Changes.RETRACT : Changes.UPSERT;
        } else if (isKeyedStore) {
            return hasOldRows ? Changes.RETRACT : Changes.UPSERT;
        }
        boolean isChangelog = connector().endsWith("-cdc") || mode.contains("UB") || CHANGE_FORMATS.contains(format.split("-")[0]);
        return isChangelog ? Changes.RETRACT : Changes.APPEND;
    }

    ChangelogMode changelogMode() {
        return switch (changes()) {
            case APPEND -> ChangelogMode.insertOnly();
            case UPSERT -> mode(RowKind.UPDATE_AFTER, RowKind.DELETE);
            case RETRACT -> ChangelogMode.all();
        };
    }

    /** From 2.1, Flink's own {@code upsert()} also says that a delete holds only its key, which changes plans. */
    static ChangelogMode mode(RowKind... kinds) {
        ChangelogMode.Builder mode = ChangelogMode.newBuilder();
        Stream.of(kinds).forEach(mode::addContainedKind);
        return mode.build();
    }

    ObjectNode describe() {
        ObjectNode table = Json.object().put("name", id.getObjectName()).put("identifier", id.asSerializableString())
                .put("changes", changes().name().toLowerCase(Locale.ROOT)).put("is_scanned", isScanned).putPOJO("key", key);
        if (changes() == Changes.APPEND && !APPEND_ONLY.contains(connector().replaceAll("-[\\d.]+$", ""))) {
            table.put("unknown_connector", connector());
        }
        schema.getWatermarkSpecs().forEach(watermark -> table.put("rowtime", watermark.getRowtimeAttribute()));
        ArrayNode list = table.putArray("columns");
        for (int column = 0; column < columns.size(); column++) {
            LogicalType type = type(column);
            list.addObject().put("name", columns.get(column).getName()).put("root", type.getTypeRoot().name())
                    .put("sql_type", type.copy(true).asSummaryString().replace(" *ROWTIME*", "")).put("is_nullable", type.isNullable())
                    .put("whole_digits", type instanceof DecimalType decimal ? decimal.getPrecision() - decimal.getScale() : 0)
                    .put("metadata", column < physical ? null : metadataKey(column));
        }
        return table;
    }
}
