package shelflife;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateFunction;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;

/**
 * A subtask's keyed backend, which hands out tapped states. It is an {@code AbstractKeyedStateBackend} because Flink asks
 * only those whether timers need a snapshot of their own, and the changelog takes no other. What it inherits works on the
 * real backend's key context and listeners.
 */
final class TappedKeyedBackend<K> extends AbstractKeyedStateBackend<K> {
    private final AbstractKeyedStateBackend<K> real;
    private final StateLog<K> log;
    private final TappedStates<K> states;
    private boolean underChangelog;
    private boolean asynchronous;
    /** The asynchronous API takes a timer first and sets its key later. */
    private Object firedKey;

    TappedKeyedBackend(AbstractKeyedStateBackend<K> real, StateLog<K> log) {
        super(real);
        this.real = real;
        this.log = log;
        states = new TappedStates<>(log, real::getCurrentKey);
        // A listener also hears the keys that the real backend sets by itself, in applyToAllKeys.
        real.registerKeySelectionListener(log::select);
    }

    @Override
    public void setCurrentKey(K key) {
        real.setCurrentKey(key);
    }

    /** In Flink 2.0 and later, for the asynchronous API. */
    public void setCurrentKeyAndKeyGroup(K key, int keyGroup) {
        asynchronous = true;
        if (log.recorder().isTimerWithCalls()) {
            firedKey = null;
        }
        NewerMethods.setCurrentKeyAndKeyGroup(real, key, keyGroup);
        if (key == firedKey) {
            log.recorder().markTimer();
        }
    }

    private void fired(Keyed<?> timer) {
        if (asynchronous) {
            log.recorder().finishRecord();
            firedKey = timer.getKey();
        } else {
            log.recorder().markTimer();
        }
    }

    @Override
    public <N, S extends State, V> S getOrCreateKeyedState(TypeSerializer<N> namespaces, StateDescriptor<S, V> descriptor)
            throws Exception {
        return states.wrapperOf(real.getOrCreateKeyedState(namespaces, descriptor), descriptor);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <N, S extends State> S getPartitionedState(N namespace, TypeSerializer<N> namespaces, StateDescriptor<S, ?> descriptor)
            throws Exception {
        S state = states.wrapperOf(real.getPartitionedState(namespace, namespaces, descriptor), descriptor);
        if (state instanceof TappedState) {
            ((TappedState<K, N, ?, ?>) state).noteNamespace(namespace);
        }
        return state;
    }

    @Override
    public <N, S extends State, T> void applyToAllKeys(N namespace, TypeSerializer<N> namespaces,
            StateDescriptor<S, T> descriptor, KeyedStateFunction<K, S> function, PartitionStateFactory factory) throws Exception {
        real.applyToAllKeys(namespace, namespaces, descriptor, function, factory);
    }

    @Override
    public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
            TypeSerializer<N> namespaces, StateDescriptor<S, V> descriptor, StateSnapshotTransformFactory<E> transform)
            throws Exception {
        hideUnderChangelog(descriptor);
        return real.createOrUpdateInternalState(namespaces, descriptor, transform);
    }

    @Override
    public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(TypeSerializer<N> namespaces,
            StateDescriptor<S, V> descriptor, StateSnapshotTransformFactory<E> transform, boolean allowFutureMetadataUpdates)
            throws Exception {
        hideUnderChangelog(descriptor);
        return real.createOrUpdateInternalState(namespaces, descriptor, transform, allowFutureMetadataUpdates);
    }

    /** The changelog wraps the tap and puts the TTL layer above it, so the calls that arrive are not the job's. */
    private void hideUnderChangelog(StateDescriptor<?, ?> descriptor) {
        underChangelog = true;
        log.hide(descriptor.getName(), "changelog");
    }

    @Override
    public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>> KeyGroupedInternalPriorityQueue<T>
            create(String name, TypeSerializer<T> timers) {
        return new TappedTimers<>(real.create(name, timers), timer -> fired(timer));
    }

    @Override
    public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>> KeyGroupedInternalPriorityQueue<T>
            create(String name, TypeSerializer<T> timers, boolean allowFutureMetadataUpdates) {
        return new TappedTimers<>(real.create(name, timers, allowFutureMetadataUpdates), timer -> fired(timer));
    }

    @Override
    public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
            long id, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options) throws Exception {
        return real.snapshot(id, timestamp, streams, options);
    }

    @Override
    public SavepointResources<K> savepoint() throws Exception {
        return real.savepoint();
    }

    @Override
    public void notifyCheckpointComplete(long id) throws Exception {
        real.notifyCheckpointComplete(id);
        // The changelog passes on ids of its own.
        if (!underChangelog) {
            log.recorder().guard(() -> log.recorder().completed(id));
        }
    }

    @Override
    public void notifyCheckpointAborted(long id) throws Exception {
        real.notifyCheckpointAborted(id);
    }

    @Override
    public void notifyCheckpointSubsumed(long id) throws Exception {
        real.notifyCheckpointSubsumed(id);
    }

    @Override
    public boolean requiresLegacySynchronousTimerSnapshots(SnapshotType type) {
        return real.requiresLegacySynchronousTimerSnapshots(type);
    }

    @Override
    public boolean isSafeToReuseKVState() {
        return real.isSafeToReuseKVState();
    }

    /** In newer releases, where some SQL operators choose their form of state by it. */
    public String getBackendTypeIdentifier() {
        return NewerMethods.getBackendTypeIdentifier(KeyedStateBackend.class, real);
    }

    @Override
    public <N> Stream<K> getKeys(String state, N namespace) {
        return real.getKeys(state, namespace);
    }

    /** In newer releases. */
    public <N> Stream<K> getKeys(List<String> names, N namespace) {
        return NewerMethods.getKeys(real, names, namespace);
    }

    @Override
    public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
        return real.getKeysAndNamespaces(state);
    }

    @Override
    public int numKeyValueStateEntries() {
        return real.numKeyValueStateEntries();
    }

    void closeLog() {
        log.close();
    }

    @Override
    public void close() throws IOException {
        try {
            real.close();
        } finally {
            log.close();
        }
    }

    @Override
    public void dispose() {
        try {
            real.dispose();
        } finally {
            log.close();
        }
    }
}
