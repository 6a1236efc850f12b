package shelflife;

import java.util.List;

/** The calls of docs/call-log.md, with their codes. */
enum Call {
    READ_NOTHING(1),
    READ(2),
    UPDATE(3),
    CLEAR(4),
    ADD(5),
    LIST_GET(6),
    LIST_ADD(7),
    LIST_UPDATE(8),
    MAP_GET_NOTHING(9),
    MAP_GET(10),
    MAP_PUT(11),
    MAP_REMOVE(12),
    MAP_EMPTY(13),
    MAP_NOT_EMPTY(14),
    MAP_ITERATE(15),
    NAMESPACE(16),
    MERGE(17);

    /** In the order of their codes. */
    static final List<Call> ALL = List.of(values());
    static final int LONG_INDEX = 7;

    private final int code;

    Call(int code) {
        this.code = code;
    }

    Bytes write(Bytes out, int state) {
        out.put(Math.min(state, LONG_INDEX) * 32 + code);
        return state < LONG_INDEX ? out : out.number(state);
    }
}
