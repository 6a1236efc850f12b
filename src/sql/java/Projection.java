package shelflife;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

/** The fields that a source gives, each by its path into the table's whole row. */
final class Projection implements Serializable {
    private static final long serialVersionUID = 1L;

    final LogicalType[] types;
    private final RowData.FieldGetter[][] getters;

    Projection(Table table, List<int[]> paths) {
        types = new LogicalType[paths.size()];
        getters = new RowData.FieldGetter[paths.size()][];
        for (int field = 0; field < types.length; field++) {
            int[] path = paths.get(field);
            getters[field] = new RowData.FieldGetter[path.length];
            for (int depth = 0; depth < path.length; depth++) {
                types[field] = depth == 0 ? table.type(path[0]) : types[field].getChildren().get(path[depth]);
                getters[field][depth] = RowData.createFieldGetter(types[field].copy(true), path[depth]);
            }
        }
    }

    GenericRowData of(RowData whole) {
        GenericRowData row = new GenericRowData(whole.getRowKind(), types.length);
        for (int field = 0; field < types.length; field++) {
            Object value = whole;
            for (RowData.FieldGetter getter : getters[field]) {
                value = value == null ? null : getter.getFieldOrNull((RowData) value);
            }
            row.setField(field, value);
        }
        return row;
    }
}
