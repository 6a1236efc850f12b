package shelflife;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.LongSupplier;
import java.util.function.ToIntBiFunction;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;

/** The tap's log of one operator, for every key and with the keys' text. Nothing is dropped, and a fault ends the run. */
final class SqlLog extends StateLog<Object> {
    private static final Salt SALT = Salt.open("sql");
    private static final int MOST_RECORD_BYTES = 1 << 30;

    /** Thrown for a state that was not there when the operator opened. Its calls go unlogged. */
    static final class Unlisted extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final Recorder recorder;
    private final KeySampler<Object> keys;
    private final ToIntBiFunction<StateDescriptor<?, ?>, Boolean> indexes;

    /** {@code indexes} gives a state's index, from its descriptor and whether it has namespaces. */
    SqlLog(AbstractKeyedStateBackend<Object> backend, LongSupplier clock, RecordOutput output,
            ToIntBiFunction<StateDescriptor<?, ?>, Boolean> indexes) {
        this.indexes = indexes;
        try {
            keys = new KeySampler<>(backend.getKeySerializer(), SALT, 1, true);
        } catch (IllegalAccessException unknownRelease) {
            throw new IllegalStateException(unknownRelease);
        }
        recorder = new Recorder("sql", clock, output, MOST_RECORD_BYTES) {
            @Override
            void fail(Throwable fault) {
                if (!(fault instanceof Unlisted)) {
                    throw new IllegalStateException(fault);
                }
            }
        };
    }

    @Override
    Recorder recorder() {
        return recorder;
    }

    @Override
    Salt salt() {
        return SALT;
    }

    @Override
    void select(Object key) {
        try {
            recorder.select(key == null ? null : keys.sample(key));
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
    }

    @Override
    int declare(StateDescriptor<?, ?> descriptor, boolean namespaced) {
        return indexes.applyAsInt(descriptor, namespaced);
    }

    @Override
    void hide(String state, String reason) {}

    @Override
    void close() {}
}
