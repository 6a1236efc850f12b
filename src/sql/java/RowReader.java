package shelflife;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonToRowDataConverters;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;

/** Makes a table's whole rows of what shelflife has parsed. A nested value comes as JSON, which Flink's format reads. */
final class RowReader {
    private interface Field {
        Object read(ByteBuffer in) throws IOException;
    }

    private final Table table;
    private final Field[] fields;

    private RowReader(Table table) {
        this.table = table;
        fields = new Field[table.columns.size()];
        for (int column = 0; column < fields.length; column++) {
            fields[column] = field(table.type(column));
        }
    }

    static List<RowReader> of(PlannedJob job) {
        return job.script.connectors.sources.stream().map(RowReader::new).toList();
    }

    private Field field(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> in -> in.getLong() != 0;
            case TINYINT -> in -> (byte) in.getLong();
            case SMALLINT -> in -> (short) in.getLong();
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> in -> (int) in.getLong();
            case BIGINT -> ByteBuffer::getLong;
            case FLOAT -> in -> (float) in.getDouble();
            case DOUBLE -> ByteBuffer::getDouble;
            case CHAR, VARCHAR -> in -> {
                byte[] bytes = new byte[in.getInt()];
                in.get(bytes);
                return StringData.fromBytes(bytes);
            };
            case DECIMAL -> in -> DecimalData.fromBigDecimal(
                    new BigDecimal(Step.readText(in)), ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> in -> TimestampData.fromEpochMillis(in.getLong(), in.getInt());
            default -> {
                TimestampFormat format = table.options.containsValue("ISO-8601") ? TimestampFormat.ISO_8601 : TimestampFormat.SQL;
                var converter = new JsonToRowDataConverters(false, false, format).createConverter(type);
                yield in -> converter.convert(Json.MAPPER.readTree(Step.readText(in)));
            }
        };
    }

    GenericRowData read(RowKind kind, ByteBuffer in, long line) throws IOException {
        GenericRowData row = new GenericRowData(kind, fields.length);
        for (int column = 0; column < fields.length; column++) {
            try {
                row.setField(column, in.get() == 0 ? null : fields[column].read(in));
            } catch (RuntimeException misfit) {
                throw SqlError.atRow(table.index, line, "\"" + table.columns.get(column).getName() + "\" does not fit "
                        + table.type(column).asSummaryString() + ": " + SqlError.messageOf(misfit));
            }
        }
        return row;
    }
}
