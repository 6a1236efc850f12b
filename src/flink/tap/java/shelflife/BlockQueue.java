package shelflife;

import java.util.ArrayDeque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers records into blocks, and holds blocks until they are written. Adding never waits: when the buffer is full,
 * records are dropped and counted. Other blocks have as much room again, so calls never crowd them out.
 */
final class BlockQueue implements RecordOutput {
    private static final Logger LOG = LoggerFactory.getLogger(Tap.class);
    private static final long WARNING_NANOS = 60_000_000_000L;

    private final String name;
    private final long capacity;
    private final int blockBytes;
    private final ArrayDeque<Block> blocks = new ArrayDeque<>();
    private long queuedBytes;

    private final Bytes records = new Bytes();
    private long firstTime;
    private long lastTime;
    private long calls;

    private boolean overflowing;
    private volatile boolean stopped;
    private long unreported;
    private long unreportedSince;
    private volatile long dropped;
    private long nextWarning = System.nanoTime();

    BlockQueue(long capacity, String name) {
        this.name = name;
        this.capacity = capacity;
        blockBytes = (int) Math.min(64 << 10, capacity / 4);
    }

    /** All the calls that were dropped, whether or not the log says so yet. */
    long dropped() {
        return dropped;
    }

    boolean isStopped() {
        return stopped;
    }

    /** Adds a record, or drops it if it is null or has no room. */
    @Override
    public synchronized void add(long time, Bytes record, long recordCalls) {
        // Once full, it waits for half of the room, so that the log has a few long gaps and not many short ones.
        overflowing = queuedBytes + records.size() > (overflowing ? capacity / 2 : capacity);
        if (record == null || overflowing || stopped) {
            drop(time, recordCalls);
            return;
        }
        if (unreported > 0) {
            seal();
        }
        if (records.size() == 0) {
            firstTime = time;
            lastTime = 0;
        }
        long step = time - lastTime;
        records.number(step << 1 ^ step >> 63).append(record);
        lastTime = time;
        calls += recordCalls;
        if (records.size() >= blockBytes) {
            seal();
        }
    }

    private void drop(long time, long recordCalls) {
        if (unreported == 0) {
            unreportedSince = time;
        }
        unreported += recordCalls;
        dropped += recordCalls;
        if (!stopped && System.nanoTime() - nextWarning >= 0) {
            nextWarning = System.nanoTime() + WARNING_NANOS;
            LOG.warn("The tap of {} is dropping calls, {} so far. Check its folder, lower shelflife.tap.sample, "
                    + "or raise shelflife.tap.buffer.", name, dropped);
        }
    }

    /** Adds a block after all the records so far. False if even the room for such blocks is used up. */
    @Override
    public synchronized boolean add(Block block) {
        if (queuedBytes > 2 * capacity && block.kind != Block.Kind.END) {
            return false;
        }
        seal();
        enqueue(block);
        return true;
    }

    /** Hands the records so far to the writer, and reports those that were dropped since. */
    synchronized void seal() {
        if (records.size() > 0) {
            enqueue(Block.records(firstTime, calls, records.toArray()));
            records.clear();
            calls = 0;
        }
        if (unreported > 0) {
            enqueue(Block.dropped(unreportedSince, unreported));
            unreported = 0;
        }
    }

    private void enqueue(Block block) {
        if (!stopped) {
            blocks.add(block);
            queuedBytes += block.size();
            notifyAll();
        }
    }

    /** The oldest block, or null if none comes in time. It keeps its room until it is removed. */
    synchronized Block peek(long waitMs) throws InterruptedException {
        if (blocks.isEmpty() && waitMs > 0) {
            wait(waitMs);
        }
        return blocks.peek();
    }

    synchronized void remove() {
        queuedBytes -= blocks.remove().size();
    }

    /** Drops all that it holds, and all that comes later. Returns the calls that the log has neither held nor reported. */
    synchronized long stop() {
        seal();
        stopped = true;
        long lost = 0;
        for (Block block : blocks) {
            lost += block.calls;
            dropped += block.kind == Block.Kind.RECORDS ? block.calls : 0;
        }
        blocks.clear();
        queuedBytes = 0;
        return lost;
    }
}
