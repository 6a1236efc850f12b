package shelflife;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.types.RowKind;

/** The rows of a table that lookup joins read, as they stand. */
final class LookupRows {
    private final Table table;
    private final Map<List<Object>, RowData> byPrimaryKey = new HashMap<>();
    private final List<Function> readers = new ArrayList<>();

    LookupRows(Table table) {
        this.table = table;
    }

    void apply(GenericRowData row) {
        boolean adds = SinkTable.adds(row.getRowKind());
        RowData removed = adds ? null : row;
        if (table.key.length > 0) {
            List<Object> key = IntStream.of(table.key).mapToObj(row::getField).toList();
            removed = adds ? byPrimaryKey.put(key, row) : byPrimaryKey.remove(key);
        }
        for (Function reader : readers) {
            if (removed != null) {
                GenericRowData old = reader.project(removed);
                reader.rowsLike(old).remove(old);
            }
            if (adds) {
                GenericRowData added = reader.project(row);
                reader.rowsLike(added).add(added);
            }
        }
    }

    /** What Flink's lookup join calls. It has its own index, by the columns that the join gives. */
    public static final class Function extends LookupFunction {
        private static final long serialVersionUID = 1L;
        private final int table;
        private final int[] keys;
        private final Projection projection;
        private transient Map<List<Object>, List<RowData>> index;

        Function(int table, int[] keys, Projection projection) {
            this.table = table;
            this.keys = keys;
            this.projection = projection;
        }

        @Override
        public void open(FunctionContext context) {
            index = new HashMap<>();
            RunContext.current().lookups.get(table).readers.add(this);
        }

        private GenericRowData project(RowData whole) {
            GenericRowData row = projection.of(whole);
            row.setRowKind(RowKind.INSERT);
            return row;
        }

        private List<RowData> rowsLike(GenericRowData row) {
            return index.computeIfAbsent(IntStream.of(keys).mapToObj(row::getField).toList(), key -> new ArrayList<>(1));
        }

        @Override
        public Collection<RowData> lookup(RowData key) {
            return index.getOrDefault(IntStream.range(0, keys.length).mapToObj(((GenericRowData) key)::getField).toList(), List.of());
        }
    }
}
