package shelflife;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.StringUtils;

/** Decides which keys are logged, and gives what the log holds of them. */
final class KeySampler<K> {
    /** Flink writes a string's length plus one, which up to here takes one byte. */
    private static final int LONGEST_SHORT_STRING = 126;

    private final TypeSerializer<K> serializer;
    private final boolean strings;
    private final DataOutputSerializer buffer = new DataOutputSerializer(LONGEST_SHORT_STRING + 1);
    private final Function<Object, String> text;
    private final Salt salt;
    private final long highestSampled;
    private final boolean plainKeys;

    /** What the log holds of a sampled key. */
    static final class Key {
        final Hashed entry;
        /** Null unless the user asked for plain keys. */
        final byte[] text;

        private Key(Hashed entry, byte[] text) {
            this.entry = entry;
            this.text = text;
        }
    }

    KeySampler(TypeSerializer<K> shared, Salt salt, double sample, boolean plainKeys) throws IllegalAccessException {
        serializer = shared.duplicate();
        strings = shared instanceof StringSerializer;
        text = KeyText.of(shared);
        this.salt = salt;
        highestSampled = (long) (sample * Long.MAX_VALUE);
        this.plainKeys = plainKeys;
    }

    boolean hasText() {
        return text != null;
    }

    /** Null unless the key is in the sample. */
    Key sample(K key) throws IOException {
        buffer.clear();
        if (!strings || !putShortAscii((String) key)) {
            serializer.serialize(key, buffer);
        }
        return salt.sampleHash(buffer.getSharedBuffer(), buffer.length()) <= highestSampled ? describe(key) : null;
    }

    /** Writes what Flink's serializer would, which goes a byte at a time and would be half of what the tap costs. */
    private boolean putShortAscii(String key) {
        int length = key.length();
        if (length > LONGEST_SHORT_STRING) {
            return false;
        }
        byte[] bytes = buffer.getSharedBuffer();
        bytes[0] = (byte) (length + 1);
        int allBits = 0;
        for (int index = 0; index < length; index++) {
            char next = key.charAt(index);
            allBits |= next;
            bytes[index + 1] = (byte) next;
        }
        if (allBits >= 0x80) {
            return false;
        }
        buffer.setPositionUnsafe(length + 1);
        return true;
    }

    private Key describe(K key) {
        int size = buffer.length();
        if (text != null) {
            byte[] typed = text.apply(key).getBytes(StandardCharsets.UTF_8);
            return new Key(new Hashed(salt.hash(typed, typed.length), size), plainKeys ? typed : null);
        }
        byte[] bytes = Arrays.copyOf(buffer.getSharedBuffer(), size);
        return new Key(new Hashed(salt.hash(bytes, size), size),
                plainKeys ? StringUtils.byteToHexString(bytes).getBytes(StandardCharsets.UTF_8) : null);
    }
}
