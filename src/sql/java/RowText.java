package shelflife;

import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.io.JsonStringEncoder;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;

/** Some columns of a row as a JSON array. Equal rows have equal text, so it serves both to compare and to show them. */
final class RowText {
    private interface Writer {
        void write(Object value, StringBuilder out);
    }

    private final Writer row;
    private final StringBuilder buffer = new StringBuilder();

    RowText(Table table, int[] columns) {
        row = fields(IntStream.of(columns).mapToObj(table::type).toList(), columns);
    }

    static RowText ofWhole(Table table) {
        return new RowText(table, IntStream.range(0, table.physical).toArray());
    }

    String of(RowData value) {
        buffer.setLength(0);
        row.write(value, buffer);
        return buffer.toString();
    }

    private static Writer fields(List<LogicalType> types, int[] positions) {
        Writer[] writers = types.stream().map(RowText::nullable).toArray(Writer[]::new);
        RowData.FieldGetter[] getters = IntStream.range(0, positions.length)
                .mapToObj(field -> RowData.createFieldGetter(types.get(field).copy(true), positions[field])).toArray(RowData.FieldGetter[]::new);
        return (value, out) -> {
            out.append('[');
            for (int field = 0; field < getters.length; field++) {
                writers[field].write(getters[field].getFieldOrNull((RowData) value), field == 0 ? out : out.append(','));
            }
            out.append(']');
        };
    }

    private static Writer nullable(LogicalType type) {
        Writer writer = writer(type);
        return (value, out) -> {
            if (value == null) {
                out.append("null");
            } else {
                writer.write(value, out);
            }
        };
    }

    private static Writer writer(LogicalType type) {
        List<LogicalType> children = type.getChildren();
        return switch (type.getTypeRoot()) {
            case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH -> (value, out) -> out.append(value);
            case FLOAT, DOUBLE -> (value, out) -> out.append(Double.isFinite(((Number) value).doubleValue()) ? value : "\"" + value + "\"");
            case DECIMAL -> (value, out) -> out.append(((DecimalData) value).toBigDecimal().toPlainString());
            case DATE -> (value, out) -> quote(LocalDate.ofEpochDay((Integer) value), out);
            case TIME_WITHOUT_TIME_ZONE -> (value, out) -> quote(LocalTime.ofNanoOfDay((Integer) value * 1_000_000L), out);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> (value, out) -> {
                String text = ((TimestampData) value).toLocalDateTime().toString().replace('T', ' ');
                quote(text.length() == "2026-01-01 00:00".length() ? text + ":00" : text, out);
            };
            case BINARY, VARBINARY -> (value, out) -> quote(Base64.getEncoder().encodeToString((byte[]) value), out);
            case ROW, STRUCTURED_TYPE -> fields(children, IntStream.range(0, children.size()).toArray());
            case ARRAY -> (value, out) -> out.append(elements((ArrayData) value, children.get(0)));
            case MAP, MULTISET -> (value, out) -> {
                List<String> keys = elements(((MapData) value).keyArray(), children.get(0));
                List<String> values = elements(((MapData) value).valueArray(), children.size() > 1 ? children.get(1) : new IntType());
                out.append(IntStream.range(0, keys.size()).mapToObj(at -> "[" + keys.get(at) + "," + values.get(at) + "]").sorted().toList());
            };
            default -> RowText::quote;
        };
    }

    private static List<String> elements(ArrayData array, LogicalType type) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
        Writer writer = nullable(type);
        List<String> texts = new ArrayList<>();
        for (int at = 0; at < array.size(); at++) {
            StringBuilder text = new StringBuilder();
            writer.write(getter.getElementOrNull(array, at), text);
            texts.add(text.toString());
        }
        return texts;
    }

    private static void quote(Object value, StringBuilder out) {
        JsonStringEncoder.getInstance().quoteAsString(value.toString(), out.append('"'));
        out.append('"');
    }
}
