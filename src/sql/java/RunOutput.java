package shelflife;

import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** The records of a run on their way to shelflife: each is its time, the index of an operator or a sink, and the rest. */
final class RunOutput {
    private static final int BLOCK_BYTES = 1 << 16;

    final Connection connection;
    private final Bytes block = new Bytes();
    private long time;

    RunOutput(Connection connection) {
        this.connection = connection;
    }

    /** Returns where the rest goes. */
    Bytes begin(long at, int index) {
        long step = at - time;
        time = at;
        return block.number(step << 1 ^ step >> 63).number(index);
    }

    static void putText(Bytes out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        out.number(bytes.length).append(bytes, 0, bytes.length);
    }

    void sendIfFull() throws IOException {
        if (block.size() >= BLOCK_BYTES) {
            send();
        }
    }

    void send() throws IOException {
        connection.send(Connection.RECORDS, block.shared(), block.size());
        block.clear();
        time = 0;
    }
}
