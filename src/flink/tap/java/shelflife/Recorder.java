package shelflife;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns one subtask's calls into records. The task's thread makes the calls. The lock is for the writer's thread and the
 * one that cancels a task; no IO and none of the job's code runs under it, and a key outside the sample never takes it.
 */
class Recorder {
    private static final Logger LOG = LoggerFactory.getLogger(Tap.class);

    /** Work of the tap's own, which must not fail the job. */
    interface Logging {
        void run() throws Exception;
    }

    private final String name;
    private final LongSupplier clock;
    private final RecordOutput queue;
    private final CallRecord record;

    /** Null unless the current key is in the sample. */
    private KeySampler.Key key;
    private boolean byTimer;
    private boolean open;
    private volatile boolean ended;
    private long time = Long.MIN_VALUE;
    private long lastTimeBlock = Long.MIN_VALUE;

    Recorder(String name, LongSupplier clock, RecordOutput queue, int maxRecordBytes) {
        this.name = name;
        this.clock = clock;
        this.queue = queue;
        record = new CallRecord(maxRecordBytes);
    }

    boolean isSampled() {
        return key != null;
    }

    boolean hasEnded() {
        return ended;
    }

    synchronized boolean hasCalls() {
        return open;
    }

    boolean isTimerWithCalls() {
        return byTimer && open;
    }

    KeySampler.Key key() {
        return key;
    }

    void select(KeySampler.Key next) {
        if (open) {
            finishRecord();
        }
        key = next;
        byTimer = false;
    }

    void markTimer() {
        byTimer = true;
    }

    /** Logs a call of the current key. {@code namespace} is null for a state that has none. */
    synchronized void call(int state, Hashed namespace, Call call, Consumer<Bytes> arguments) {
        arguments.accept(begin(state, namespace, call));
    }

    synchronized Iteration iterate(int state, Hashed namespace, Call call) {
        begin(state, namespace, call);
        return record.iteration();
    }

    private Bytes begin(int state, Hashed namespace, Call call) {
        if (!open) {
            record.start(now(), key, byTimer);
            open = true;
        }
        return record.add(state, namespace, call);
    }

    synchronized void finishRecord() {
        if (open && !ended) {
            queue.add(record.time(), record.finish(), record.calls());
        }
        open = false;
    }

    synchronized void declare(ObjectNode state) {
        add(Block.declaration(earliest(), state));
    }

    synchronized void checkpoint(long id) {
        finishRecord();
        long now = now();
        add(Block.of(now, Block.json("checkpoint").put("id", id).put("time", now)));
    }

    synchronized void completed(long id) {
        add(Block.of(earliest(), Block.json("completed").put("id", id)));
    }

    /** Tells a reader that the subtask has got this far, if that is news. */
    synchronized void reportTime() {
        long now = earliest();
        if (now != lastTimeBlock) {
            lastTimeBlock = now;
            add(Block.time(now));
        }
    }

    private void add(Block block) {
        if (!ended && !queue.add(block)) {
            // A log that lacks a checkpoint would mislead, so it ends before that one.
            LOG.warn("The tap of {} has stopped, as its log has not been written for too long.", name);
            end("failed");
        }
    }

    synchronized void end(String reason) {
        if (!ended) {
            finishRecord();
            ended = true;
            queue.add(Block.end(time, reason));
        }
    }

    synchronized void close() {
        guard(this::now);
        end("closed");
    }

    /** Runs the tap's own work. If that throws, the log ends and the job goes on. */
    void guard(Logging logging) {
        try {
            logging.run();
        } catch (Exception | LinkageError | AssertionError | StackOverflowError fault) {
            fail(fault);
        }
    }

    synchronized void fail(Throwable fault) {
        if (!ended) {
            LOG.warn("The tap of {} has stopped logging. The job is not affected.", name, fault);
            if (open) {
                queue.add(record.time(), null, record.calls());
                open = false;
            }
            end("failed");
        }
    }

    /** The time that no record yet to be queued is earlier than. */
    private long earliest() {
        return open ? record.time() : now();
    }

    /** The log's clock never goes back. */
    private long now() {
        time = Math.max(time, clock.getAsLong());
        return time;
    }
}
