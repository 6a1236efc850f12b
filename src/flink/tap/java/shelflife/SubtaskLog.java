package shelflife;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** The log of one attempt of one subtask: it joins the sampler, the recorder and the writer, and ends them. */
final class SubtaskLog<K> extends StateLog<K> {
    final Recorder recorder;
    private final Salt salt;
    private final KeySampler<K> sampler;
    private final LogWriter writer;
    private final MailboxExecutor mailbox;
    private final Map<String, String> flinkOptions = new TreeMap<>();
    private final Set<String> hidden = new HashSet<>();
    private final AtomicBoolean mailSent = new AtomicBoolean();
    private final Thread taskThread = Thread.currentThread();
    private int states;
    private boolean waited;

    SubtaskLog(Subtask<K> subtask, Options options) throws IllegalAccessException {
        LateWriters.makeRoom();
        // The job's own options come last, as they override the cluster's.
        addOptions(subtask.environment.getTaskManagerInfo().getConfiguration().toMap());
        flinkOptions.putAll(options.flink);
        addOptions(subtask.environment.getJobConfiguration().toMap());

        salt = options.salt;
        sampler = new KeySampler<>(subtask.keySerializer, salt, options.sample, options.plainKeys);
        mailbox = subtask.environment.getMainMailboxExecutor();
        Header header = new Header(subtask, options, flinkOptions, sampler.hasText());
        LongSupplier clock = options.clock == Options.Clock.WATERMARK
                ? new WatermarkClock(subtask.metrics) : subtask.ttlClock::currentTimestamp;
        BlockQueue queue = new BlockQueue(options.bufferBytes, header.subtaskName());
        recorder = new Recorder(header.subtaskName(), clock, queue, (int) Math.min(options.bufferBytes / 2, 8 << 20));
        MetricGroup metrics = subtask.metrics.addGroup("shelflife");
        metrics.gauge("droppedCalls", (Gauge<Long>) queue::dropped);
        metrics.gauge("logging", (Gauge<Integer>) () -> recorder.hasEnded() || queue.isStopped() ? 0 : 1);
        writer = new LogWriter(options, header, queue, recorder, this::finishIdleRecord);
        writer.start();
    }

    private void addOptions(Map<String, String> config) {
        config.forEach((key, value) -> {
            if (Options.isRecorded(key, value)) {
                flinkOptions.put(key, value);
            }
        });
    }

    @Override
    Recorder recorder() {
        return recorder;
    }

    @Override
    Salt salt() {
        return salt;
    }

    /** Every key passes through here, so it makes no object for one outside the sample. */
    @Override
    void select(K key) {
        KeySampler.Key sampled = null;
        try {
            if (key != null && !recorder.hasEnded()) {
                sampled = sampler.sample(key);
            }
        } catch (Exception | LinkageError | AssertionError | StackOverflowError fault) {
            recorder.fail(fault);
        }
        recorder.select(sampled);
    }

    @Override
    int declare(StateDescriptor<?, ?> descriptor, boolean namespaced) {
        recorder.declare(StateDeclaration.json(states, descriptor, namespaced, flinkOptions));
        return states++;
    }

    @Override
    void hide(String state, String reason) {
        if (hidden.add(state)) {
            recorder.guard(() -> recorder.declare(Block.json("hidden").put("name", state).put("reason", reason)));
        }
    }

    /** A record ends at the next key, which may not come for hours. The task's mailbox runs between events. */
    private void finishIdleRecord() {
        if (recorder.hasCalls() && mailSent.compareAndSet(false, true)) {
            try {
                mailbox.execute(() -> {
                    mailSent.set(false);
                    recorder.finishRecord();
                }, "End a record of the shelflife tap");
            } catch (RejectedExecutionException taskIsEnding) {
                // Closing the log ends the record.
            }
        }
    }

    /** Flink may call this more than once, and from the thread that cancels the task, which must not wait. */
    @Override
    void close() {
        recorder.close();
        boolean wait = Thread.currentThread() == taskThread && !waited;
        waited |= wait;
        writer.close(wait);
    }
}
