package shelflife;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** The input and all that the twin made of it, in a file that any number of runs read as it grows. */
final class Trace {
    final PlannedJob job;
    private final FileChannel file;
    private long length;
    private SqlError error;

    Trace(PlannedJob job) throws IOException {
        this.job = job;
        file = FileChannel.open(Files.createTempFile("twin", null),
                StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
    }

    /** Only the twin's thread adds blocks. */
    void add(byte[] bytes, int size) throws IOException {
        ByteBuffer block = ByteBuffer.allocate(Integer.BYTES + size).putInt(size).put(bytes, 0, size).flip();
        while (block.hasRemaining()) {
            file.write(block);
        }
        synchronized (this) {
            length += block.limit();
            notifyAll();
        }
    }

    synchronized void fail(SqlError why) {
        error = error == null ? why : error;
        notifyAll();
    }

    /** Waits for the block at this position. The next one is {@code Integer.BYTES} after its end. */
    ByteBuffer blockAt(long position) throws IOException, InterruptedException {
        synchronized (this) {
            while (position == length) {
                if (error != null) {
                    throw error;
                }
                wait();
            }
        }
        return read(position + Integer.BYTES, read(position, Integer.BYTES).getInt());
    }

    private ByteBuffer read(long position, int size) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(size);
        while (bytes.hasRemaining()) {
            file.read(bytes, position + bytes.position());
        }
        return bytes.flip();
    }

    void close() {
        fail(SqlError.of(new IOException("the input has stopped")));
        try {
            file.close();
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
    }
}
