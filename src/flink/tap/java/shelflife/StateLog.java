package shelflife;

import org.apache.flink.api.common.state.StateDescriptor;

/** Where the tapped states of one keyed backend report to. */
abstract class StateLog<K> {
    abstract Recorder recorder();

    abstract Salt salt();

    /** Makes a key the current one. */
    abstract void select(K key);

    /** Returns the state's index. */
    abstract int declare(StateDescriptor<?, ?> descriptor, boolean namespaced);

    /** Notes a state whose calls cannot be logged. */
    abstract void hide(String state, String reason);

    abstract void close();
}
