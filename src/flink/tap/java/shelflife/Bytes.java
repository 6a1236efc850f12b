package shelflife;

import java.util.Arrays;

/** A growing buffer that writes the log's numbers and hashes. */
final class Bytes {
    private byte[] bytes = new byte[64];
    private int size;

    int size() {
        return size;
    }

    void clear() {
        size = 0;
    }

    Bytes put(int oneByte) {
        reserve(1);
        bytes[size++] = (byte) oneByte;
        return this;
    }

    /** Unsigned LEB128. */
    Bytes number(long value) {
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            put((int) rest | 0x80);
        }
        return put((int) rest);
    }

    Bytes hash(long hash) {
        for (int shift = 0; shift < 48; shift += 8) {
            put((int) (hash >>> shift));
        }
        return this;
    }

    Bytes entry(Hashed entry) {
        return hash(entry.hash).number(entry.size);
    }

    Bytes append(byte[] source, int from, int to) {
        reserve(to - from);
        System.arraycopy(source, from, bytes, size, to - from);
        size += to - from;
        return this;
    }

    Bytes append(Bytes source, int from, int to) {
        return append(source.bytes, from, to);
    }

    Bytes append(Bytes source) {
        return append(source.bytes, 0, source.size);
    }

    /** The buffer itself, of which the first {@link #size} bytes count. */
    byte[] shared() {
        return bytes;
    }

    byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
        }
    }
}
