package shelflife;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the reads of one operator that meet an expired entry. It reads its records, and keeps when each entry was written. */
final class Expiries {
    /** {@code state} is the index within the operator. */
    record Expiry(int operator, int state, String key, long at) {}

    private final int operator;
    private final List<PlannedJob.State> states;
    private final long[] ttls;
    /** By state and key. A value is the time of its write, or for a list or map the time of each entry, oldest first. */
    private final List<Map<Long, Object>> written;
    private long elements;
    private byte[] bytes;
    private int at;
    private int keyStart;
    private int keyLength;
    private long now;
    private Expiry found;

    /** {@code settings} has the TTL of each setting. */
    Expiries(int operator, List<PlannedJob.State> states, long[] settings) {
        this.operator = operator;
        this.states = states;
        ttls = states.stream().mapToLong(state -> state.setting() < 0 ? 0 : settings[state.setting()]).toArray();
        written = states.stream().<Map<Long, Object>>map(state -> new HashMap<>()).toList();
    }

    boolean hasTtl() {
        return Arrays.stream(ttls).anyMatch(ttl -> ttl > 0);
    }

    /** The first expiry that a record met, or null. {@code isByClock} is whether a processing-time timer made it. */
    Expiry read(long time, Bytes record, boolean isByClock) {
        bytes = record.shared();
        at = 0;
        now = time;
        found = null;
        long key = hash();
        number();
        keyLength = (int) number();
        keyStart = at;
        at += keyLength;
        long namespace = 0;
        for (int first = bytes[at++] & 0xff; first != 0; first = bytes[at++] & 0xff) {
            Call call = Call.ALL.get(first % 32 - 1);
            int state = first / 32 < Call.LONG_INDEX ? first / 32 : (int) number();
            if (call == Call.NAMESPACE) {
                namespace = Calls.mix(entry());
            } else if (ttls[state] == 0) {
                skipArguments(call);
            } else {
                follow(call, state, states.get(state).namespaced() ? key ^ namespace : key, isByClock);
            }
        }
        return found;
    }

    private void follow(Call call, int state, long row, boolean isByClock) {
        Map<Long, Object> rows = written.get(state);
        switch (call) {
            case READ_NOTHING -> {
                if (rows.remove(row) instanceof Long time) {
                    noteIfExpired(state, time);
                }
            }
            case UPDATE, ADD -> {
                number();
                if (rows.put(row, now) instanceof Long time && call == Call.ADD) {
                    noteIfExpired(state, time);
                }
            }
            case CLEAR -> {
                Object cleared = rows.remove(row);
                if (cleared != null && isByClock && states.get(state).byTimers()) {
                    // Such an operator keeps its rows in a map, and only its own counters in values.
                    found = cleared instanceof Map ? null : found;
                    note(state, now);
                }
            }
            case LIST_ADD, LIST_UPDATE -> {
                if (call == Call.LIST_UPDATE) {
                    rows.remove(row);
                }
                skipArguments(call);
                entries(rows, row).put(elements++, now);
            }
            case MAP_PUT -> {
                long entry = entry();
                number();
                entries(rows, row).remove(entry);
                entries(rows, row).put(entry, now);
            }
            case MAP_REMOVE, MAP_GET_NOTHING -> {
                Long time = entries(rows, row).remove(entry());
                if (time != null && call == Call.MAP_GET_NOTHING) {
                    noteIfExpired(state, time);
                }
                forgetIfEmpty(rows, row);
            }
            case LIST_GET, MAP_ITERATE, MAP_EMPTY -> {
                skipArguments(call);
                Iterator<Long> times = entries(rows, row).values().iterator();
                while (times.hasNext() && noteIfExpired(state, times.next())) {
                    times.remove();
                }
                forgetIfEmpty(rows, row);
            }
            default -> skipArguments(call);
        }
    }

    @SuppressWarnings("unchecked")
    private static Map<Long, Long> entries(Map<Long, Object> rows, long row) {
        return (Map<Long, Long>) rows.computeIfAbsent(row, absent -> new LinkedHashMap<>(2));
    }

    private static void forgetIfEmpty(Map<Long, Object> rows, long row) {
        if (entries(rows, row).isEmpty()) {
            rows.remove(row);
        }
    }

    private boolean noteIfExpired(int state, long time) {
        boolean hasExpired = now - time >= ttls[state] && !states.get(state).byTimers();
        if (hasExpired) {
            note(state, time + ttls[state]);
        }
        return hasExpired;
    }

    private void note(int state, long time) {
        if (found == null) {
            found = new Expiry(operator, state, new String(bytes, keyStart, keyLength, StandardCharsets.UTF_8), time);
        }
    }

    private void skipArguments(Call call) {
        switch (call) {
            case UPDATE, ADD, LIST_GET -> number();
            case LIST_ADD, LIST_UPDATE -> {
                for (long count = number(); count > 0; count--) {
                    number();
                }
            }
            case MAP_GET_NOTHING, MAP_GET, MAP_REMOVE -> entry();
            case MAP_PUT -> {
                entry();
                number();
            }
            case MAP_ITERATE -> {
                long taken = number();
                skipEntries(taken % 2 == 1 ? 0 : taken / 2);
            }
            case MERGE -> {
                skipEntries(number());
                number();
            }
            default -> { }
        }
    }

    private void skipEntries(long count) {
        for (long left = count; left > 0; left--) {
            entry();
        }
    }

    private long entry() {
        long hash = hash();
        number();
        return hash;
    }

    private long hash() {
        long hash = 0;
        for (int shift = 0; shift < 48; shift += 8) {
            hash |= (bytes[at++] & 0xffL) << shift;
        }
        return hash;
    }

    private long number() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            number |= (bytes[at] & 0x7fL) << shift;
            if (bytes[at++] >= 0) {
                return number;
            }
        }
    }
}
