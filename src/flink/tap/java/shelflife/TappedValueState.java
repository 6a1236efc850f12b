package shelflife;

import java.io.IOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalValueState;

final class TappedValueState<K, N, V> extends TappedState<K, N, V, InternalValueState<K, N, V>>
        implements InternalValueState<K, N, V> {
    private final Measure<V> values;
    private final Supplier<K> currentKey;
    private final boolean hasDefault;

    TappedValueState(
            InternalValueState<K, N, V> real, StateDescriptor<?, V> descriptor, StateLog<K> log, Supplier<K> currentKey) {
        super(real, descriptor, log);
        values = new Measure<>(descriptor.getSerializer());
        this.currentKey = currentKey;
        // The TTL layer ignores a default value.
        hasDefault = !hasTtl && descriptor.getDefaultValue() != null;
    }

    @Override
    public V value() throws IOException {
        V value = real.value();
        if (recorder.isSampled()) {
            recorder.guard(() -> logRead(hasDefault ? isStored() : value != null));
        }
        return value;
    }

    /** A default value hides an absent one from every other read. */
    private boolean isStored() throws Exception {
        TypeSerializer<K> keys = getKeySerializer().duplicate();
        TypeSerializer<N> namespaces = getNamespaceSerializer().duplicate();
        // A state without namespaces keeps none, and its serializer makes the only one there is.
        N namespace = currentNamespace() != null ? currentNamespace() : namespaces.createInstance();
        byte[] address = KvStateSerializer.serializeKeyAndNamespace(currentKey.get(), keys, namespace, namespaces);
        return real.getSerializedValue(address, keys, namespaces, getValueSerializer().duplicate()) != null;
    }

    @Override
    public void update(V value) throws IOException {
        real.update(value);
        if (recorder.isSampled()) {
            recorder.guard(() -> {
                if (value == null) {
                    log(Call.CLEAR, NO_ARGUMENTS);
                } else {
                    logSize(Call.UPDATE, values.size(value));
                }
            });
        }
    }
}
