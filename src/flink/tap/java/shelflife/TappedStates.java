package shelflife;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.runtime.state.internal.InternalAggregatingState;
import org.apache.flink.runtime.state.internal.InternalListState;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.apache.flink.runtime.state.internal.InternalReducingState;
import org.apache.flink.runtime.state.internal.InternalValueState;

/** The one wrapper of each of a subtask's states. */
final class TappedStates<K> {
    private final StateLog<K> log;
    private final Supplier<K> currentKey;
    private final Map<State, State> wrappers = new IdentityHashMap<>();
    // Windows ask for the same state for each event.
    private State lastReal;
    private State lastWrapper;

    TappedStates(StateLog<K> log, Supplier<K> currentKey) {
        this.log = log;
        this.currentKey = currentKey;
    }

    /** The state itself, if it cannot be wrapped. */
    @SuppressWarnings("unchecked")
    <S extends State> S wrapperOf(S real, StateDescriptor<S, ?> descriptor) {
        if (real != lastReal) {
            if (!wrappers.containsKey(real)) {
                wrappers.put(real, real);
                log.recorder().guard(() -> wrappers.put(real, wrap(real, descriptor)));
            }
            lastReal = real;
            lastWrapper = wrappers.get(real);
        }
        return (S) lastWrapper;
    }

    @SuppressWarnings("unchecked")
    private <N, U, V> State wrap(State real, StateDescriptor<?, V> descriptor) throws IllegalAccessException {
        switch (descriptor.getType()) {
            case VALUE:
                return new TappedValueState<>((InternalValueState<K, N, V>) real, descriptor, log, currentKey);
            case LIST:
                return new TappedListState<>((InternalListState<K, N, U>) real, (ListStateDescriptor<U>) descriptor, log);
            case MAP:
                return new TappedMapState<>(
                        (InternalMapState<K, N, U, Object>) real, (MapStateDescriptor<U, Object>) descriptor, log);
            case REDUCING:
                return new TappedFoldingState.Reducing<>((InternalReducingState<K, N, V>) real, descriptor, log);
            case AGGREGATING:
                return new TappedFoldingState.Aggregating<>((InternalAggregatingState<K, N, U, V, ?>) real, descriptor, log);
            default:
                throw new IllegalArgumentException("The tap does not know state of the kind " + descriptor.getType());
        }
    }
}
