package shelflife;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Messages to and from shelflife. Each is a tag, a length and so many bytes. */
final class Connection implements AutoCloseable {
    static final int JSON = 'J';
    static final int ERROR = 'X';
    static final int ROWS = 'I';
    static final int RECORDS = 'R';
    static final int PROGRESS = 'P';
    static final int EXAMPLE = 'W';
    static final int FINAL_ROW = 'D';
    static final int END = 'E';

    record Message(int tag, byte[] bytes) {}

    private final SocketChannel socket;
    private final DataInputStream in;

    Connection(SocketChannel socket) {
        this.socket = socket;
        in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket)));
    }

    Message read() throws IOException {
        int tag = in.readUnsignedByte();
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new Message(tag, bytes);
    }

    JsonNode readJson() throws IOException {
        return Json.MAPPER.readTree(read().bytes());
    }

    void send(int tag, JsonNode json) throws IOException {
        byte[] bytes = Json.MAPPER.writeValueAsBytes(json);
        send(tag, bytes, bytes.length);
    }

    void send(int tag, byte[] bytes, int length) throws IOException {
        ByteBuffer[] parts = {ByteBuffer.allocate(5).put((byte) tag).putInt(length).flip(), ByteBuffer.wrap(bytes, 0, length)};
        while (parts[0].hasRemaining() || parts[1].hasRemaining()) {
            socket.write(parts);
        }
    }

    void awaitClose() throws IOException {
        in.transferTo(OutputStream.nullOutputStream());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
