package shelflife;

import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.runtime.state.internal.InternalReducingState;
import org.apache.flink.runtime.state.ttl.TtlValue;

/** Reducing or aggregating state: one stored value, into which each {@code add} is folded. */
abstract class TappedFoldingState<K, N, I, V, O> extends TappedMergingState<K, N, I, V, O> {
    static final class Reducing<K, N, V> extends TappedFoldingState<K, N, V, V, V> implements InternalReducingState<K, N, V> {
        Reducing(InternalReducingState<K, N, V> real, StateDescriptor<?, V> descriptor, StateLog<K> log)
                throws IllegalAccessException {
            super(real, descriptor, log);
        }
    }

    static final class Aggregating<K, N, I, V, O> extends TappedFoldingState<K, N, I, V, O>
            implements InternalAggregatingState<K, N, I, V, O> {
        Aggregating(InternalAggregatingState<K, N, I, V, O> real, StateDescriptor<?, V> descriptor, StateLog<K> log)
                throws IllegalAccessException {
            super(real, descriptor, log);
        }
    }

    private final Measure<V> values;
    private final InternalMergingState<K, N, ?, ?, ?> stored;

    @SuppressWarnings("unchecked")
    private TappedFoldingState(InternalMergingState<K, N, I, V, O> real, StateDescriptor<?, V> descriptor, StateLog<K> log)
            throws IllegalAccessException {
        super(real, descriptor, log);
        values = new Measure<>(descriptor.getSerializer());
        stored = (InternalMergingState<K, N, ?, ?, ?>) beneathTtl();
    }

    @SuppressWarnings("unchecked")
    private V storedValue() throws Exception {
        Object value = stored.getInternal();
        return (V) (hasTtl && value != null ? ((TtlValue<?>) value).getUserValue() : value);
    }

    @Override
    public final O get() throws Exception {
        O result = real.get();
        if (recorder.isSampled()) {
            // An aggregate function may give null for an accumulator that is there.
            recorder.guard(() -> logRead(result != null || storedValue() != null));
        }
        return result;
    }

    @Override
    public final void add(I value) throws Exception {
        real.add(value);
        if (recorder.isSampled()) {
            recorder.guard(() -> logSize(Call.ADD, values.size(storedValue())));
        }
    }

    @Override
    public final V getInternal() throws Exception {
        V value = real.getInternal();
        if (recorder.isSampled()) {
            recorder.guard(() -> logRead(value != null));
        }
        return value;
    }

    @Override
    public final void updateInternal(V value) throws Exception {
        real.updateInternal(value);
        if (recorder.isSampled()) {
            recorder.guard(() -> logSize(Call.UPDATE, values.size(value)));
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    final int mergedSize(N target) throws Exception {
        // A merge moves the current namespace on RocksDB, but not on the heap. It must stay as the backend left it.
        N current = (N) Fields.read(stored, "currentNamespace");
        stored.setCurrentNamespace(target);
        try {
            return values.size(storedValue());
        } finally {
            if (current != null) {
                stored.setCurrentNamespace(current);
            }
        }
    }
}
