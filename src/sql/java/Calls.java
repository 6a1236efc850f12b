package shelflife;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;

/** One step's calls of keyed operators and sinks: for each its key, its input, and the call which made that input. */
final class Calls {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int FIELDS = 3;

    private long[] fields = new long[16 * FIELDS];
    int size;

    int node(int call) {
        return (int) (fields[call * FIELDS] >> 32);
    }

    /** -1 for a call that a source or a timer made. */
    int cause(int call) {
        return (int) fields[call * FIELDS];
    }

    long key(int call) {
        return fields[call * FIELDS + 1];
    }

    /** The row's hash, negated for a retraction, and 0 for a timer or a flush. */
    long input(int call) {
        return fields[call * FIELDS + 2];
    }

    /** An operator has made a key its current one. */
    void begin(Node node, Object key) {
        if (node.index >= 0 && key instanceof BinaryRowData row) {
            node.call = add(node.index, hash(row), node.cause, node.input);
            node.cause = -1;
            node.input = 0;
        }
    }

    int add(int node, long key, int cause, long input) {
        reserve(size + 1);
        fields[size * FIELDS] = (long) node << 32 | cause & 0xffffffffL;
        fields[size * FIELDS + 1] = key;
        fields[size * FIELDS + 2] = input;
        return size++;
    }

    private void reserve(int calls) {
        if (calls * FIELDS > fields.length) {
            fields = Arrays.copyOf(fields, 2 * calls * FIELDS);
        }
    }

    boolean isSameAs(Calls other) {
        return Arrays.equals(fields, 0, size * FIELDS, other.fields, 0, other.size * FIELDS);
    }

    void write(DataOutputSerializer out) throws IOException {
        out.writeInt(size);
        for (int at = 0; at < size * FIELDS; at++) {
            out.writeLong(fields[at]);
        }
    }

    void read(ByteBuffer in) {
        size = in.getInt();
        reserve(size);
        for (int at = 0; at < size * FIELDS; at++) {
            fields[at] = in.getLong();
        }
    }

    static long signed(long hash, boolean adds) {
        return (hash >>> 1 | 1) * (adds ? 1 : -1);
    }

    static long hash(BinaryRowData row) {
        byte[] bytes = BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), row.getSizeInBytes());
        return hash(bytes, 0, bytes.length);
    }

    static long hash(byte[] bytes, int from, int to) {
        long hash = 1;
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            hash = mix(hash ^ (long) LONGS.get(bytes, at));
        }
        for (; at < to; at++) {
            hash = mix(hash ^ bytes[at]);
        }
        return hash;
    }

    static long mix(long value) {
        long product = (value ^ value >>> 32) * 0x9e3779b97f4a7c15L;
        return product ^ product >>> 29;
    }
}
