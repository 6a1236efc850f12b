package shelflife;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;

/** One message of the input. {@code line} is the rows' place in their source. */
record Step(Kind kind, long time, int table, long line, List<GenericRowData> rows) {
    enum Kind {
        /** The rows of one line, such as the two of an update. */
        EVENT,
        /** Rows of a table that is only looked up, which are there before the job starts. */
        PRELOAD,
        /** Time passes while a live source is quiet. */
        TIME,
        END
    }

    private static final Kind[] KINDS = Kind.values();

    static Step read(ByteBuffer in, List<RowReader> readers) throws IOException {
        Kind kind = KINDS[in.get()];
        long time = in.getLong();
        if (kind == Kind.TIME || kind == Kind.END) {
            return new Step(kind, time, -1, 0, List.of());
        }
        int table = in.getShort();
        long line = in.getLong();
        List<GenericRowData> rows = new ArrayList<>(2);
        for (int change = in.get(); change >= 0; change = in.get()) {
            rows.add(readers.get(table).read(RowKind.fromByteValue((byte) change), in, line));
        }
        return new Step(kind, time, table, line, rows);
    }

    static String readText(ByteBuffer in) {
        int length = in.getInt();
        return new String(in.array(), in.position(in.position() + length).position() - length, length, StandardCharsets.UTF_8);
    }
}
