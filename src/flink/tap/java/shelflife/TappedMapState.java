package shelflife;

import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.runtime.state.internal.InternalMapState;

final class TappedMapState<K, N, U, V> extends TappedState<K, N, Map<U, V>, InternalMapState<K, N, U, V>>
        implements InternalMapState<K, N, U, V> {
    private final Measure<U> mapKeys;
    private final Measure<V> values;
    private final InternalMapState<K, N, U, ?> stored;

    @SuppressWarnings("unchecked")
    TappedMapState(InternalMapState<K, N, U, V> real, MapStateDescriptor<U, V> descriptor, StateLog<K> log)
            throws IllegalAccessException {
        super(real, descriptor, log);
        mapKeys = new Measure<>(descriptor.getKeySerializer());
        values = new Measure<>(descriptor.getValueSerializer());
        stored = (InternalMapState<K, N, U, ?>) beneathTtl();
    }

    Hashed mapKey(U key) throws IOException {
        return mapKeys.entry(key, salt);
    }

    @Override
    public V get(U key) throws Exception {
        V value = real.get(key);
        if (recorder.isSampled()) {
            // A map can hold null. With a TTL that null is wrapped, and an expired entry is gone by now.
            recorder.guard(() -> logGet(key, value != null || (hasTtl ? stored.get(key) != null : stored.contains(key))));
        }
        return value;
    }

    @Override
    public boolean contains(U key) throws Exception {
        boolean found = real.contains(key);
        if (recorder.isSampled()) {
            recorder.guard(() -> logGet(key, found));
        }
        return found;
    }

    private void logGet(U key, boolean found) throws IOException {
        Hashed entry = mapKey(key);
        log(found ? Call.MAP_GET : Call.MAP_GET_NOTHING, out -> out.entry(entry));
    }

    @Override
    public void put(U key, V value) throws Exception {
        real.put(key, value);
        if (recorder.isSampled()) {
            recorder.guard(() -> logPut(currentNamespace(), mapKey(key), value));
        }
    }

    @Override
    public void putAll(Map<U, V> map) throws Exception {
        real.putAll(map);
        if (recorder.isSampled() && map != null) {
            recorder.guard(() -> {
                for (Map.Entry<U, V> entry : map.entrySet()) {
                    logPut(currentNamespace(), mapKey(entry.getKey()), entry.getValue());
                }
            });
        }
    }

    void logPut(N namespace, Hashed key, V value) throws IOException {
        int size = values.size(value);
        recorder.call(index, entry(namespace), Call.MAP_PUT, out -> out.entry(key).number(size));
    }

    @Override
    public void remove(U key) throws Exception {
        real.remove(key);
        if (recorder.isSampled()) {
            recorder.guard(() -> logRemove(currentNamespace(), mapKey(key)));
        }
    }

    void logRemove(N namespace, Hashed key) throws IOException {
        recorder.call(index, entry(namespace), Call.MAP_REMOVE, out -> out.entry(key));
    }

    @Override
    public boolean isEmpty() throws Exception {
        boolean empty = real.isEmpty();
        if (recorder.isSampled()) {
            recorder.guard(() -> log(empty ? Call.MAP_EMPTY : Call.MAP_NOT_EMPTY, NO_ARGUMENTS));
        }
        return empty;
    }

    @Override
    public Iterator<Map.Entry<U, V>> iterator() throws Exception {
        Iterator<Map.Entry<U, V>> entries = real.iterator();
        return recorder.isSampled() ? new TappedMapIterator<>(this, recorder.key(), entries, entry -> entry) : entries;
    }

    @Override
    public Iterable<Map.Entry<U, V>> entries() throws Exception {
        return recorder.isSampled() ? view(entry -> entry, true) : real.entries();
    }

    @Override
    public Iterable<U> keys() throws Exception {
        return recorder.isSampled() ? view(Map.Entry::getKey, true) : real.keys();
    }

    @Override
    public Iterable<V> values() throws Exception {
        return recorder.isSampled() ? view(Map.Entry::getValue, false) : real.values();
    }

    /** Keys and values come from the entries, as in Flink's own states, since the log needs each map key. */
    private <T> Iterable<T> view(Function<Map.Entry<U, V>, T> part, boolean distinct) throws Exception {
        Iterable<Map.Entry<U, V>> entries = real.entries();
        if (entries == null) {
            return null;
        }
        KeySampler.Key key = recorder.key();
        return Views.like(entries, () -> new TappedMapIterator<>(this, key, entries.iterator(), part), distinct);
    }
}
