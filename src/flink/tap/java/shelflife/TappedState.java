package shelflife;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.function.Consumer;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;

/**
 * What all kinds of tapped state share. Each call goes to the real state first, and is logged only if that returned and
 * the key is in the sample.
 */
abstract class TappedState<K, N, V, S extends InternalKvState<K, N, V>> implements InternalKvState<K, N, V> {
    static final Consumer<Bytes> NO_ARGUMENTS = out -> {};

    final S real;
    final Recorder recorder;
    final Salt salt;
    final int index;
    final boolean hasTtl;
    /** Null for a state without namespaces. */
    private final Measure<N> namespaces;
    private N namespace;

    TappedState(S real, StateDescriptor<?, ?> descriptor, StateLog<K> log) {
        this.real = real;
        recorder = log.recorder();
        salt = log.salt();
        hasTtl = descriptor.getTtlConfig().isEnabled();
        TypeSerializer<N> serializer = real.getNamespaceSerializer();
        namespaces = serializer instanceof VoidNamespaceSerializer ? null : new Measure<>(serializer);
        index = log.declare(descriptor, namespaces != null);
    }

    /** The backend's own state. A read through the TTL layer would refresh or delete entries, and run cleanup. */
    final Object beneathTtl() throws IllegalAccessException {
        Object state = real;
        // Both the TTL layer and the one for latency metrics keep what they wrap in this field.
        for (Field wrapped; (wrapped = Fields.find(state, "original")) != null; ) {
            state = wrapped.get(state);
        }
        return state;
    }

    final void noteNamespace(N current) {
        if (namespaces != null) {
            namespace = current;
        }
    }

    final N currentNamespace() {
        return namespace;
    }

    final Hashed entry(N anyNamespace) throws IOException {
        return namespaces == null ? null : namespaces.entry(anyNamespace, salt);
    }

    final void log(Call call, Consumer<Bytes> arguments) throws IOException {
        recorder.call(index, entry(namespace), call, arguments);
    }

    final void logRead(boolean found) throws IOException {
        log(found ? Call.READ : Call.READ_NOTHING, NO_ARGUMENTS);
    }

    final void logSize(Call call, int size) throws IOException {
        log(call, out -> out.number(size));
    }

    /** Logs the start of an iteration. Null if that failed. */
    final Iteration iterate(Call call) {
        Iteration[] started = {null};
        recorder.guard(() -> started[0] = recorder.iterate(index, entry(namespace), call));
        return started[0];
    }

    @Override
    public final void clear() {
        real.clear();
        if (recorder.isSampled()) {
            recorder.guard(() -> log(Call.CLEAR, NO_ARGUMENTS));
        }
    }

    @Override
    public final void setCurrentNamespace(N current) {
        real.setCurrentNamespace(current);
        noteNamespace(current);
    }

    @Override
    public final TypeSerializer<K> getKeySerializer() {
        return real.getKeySerializer();
    }

    @Override
    public final TypeSerializer<N> getNamespaceSerializer() {
        return real.getNamespaceSerializer();
    }

    @Override
    public final TypeSerializer<V> getValueSerializer() {
        return real.getValueSerializer();
    }

    @Override
    public final byte[] getSerializedValue(
            byte[] keyAndNamespace, TypeSerializer<K> keys, TypeSerializer<N> safeNamespaces, TypeSerializer<V> values)
            throws Exception {
        return real.getSerializedValue(keyAndNamespace, keys, safeNamespaces, values);
    }

    @Override
    public final StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int records) {
        return real.getStateIncrementalVisitor(records);
    }
}
