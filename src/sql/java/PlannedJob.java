package shelflife;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.util.TimeUtils;

/**
 * A script's plans, the TTLs that can be set in them, and the states that each TTL governs. That is found by opening the
 * operators with another TTL in each place, and seeing where each turns up.
 */
final class PlannedJob {
    private static final long FIRST_MARKER = 1_000_000_000_000L;

    /** A TTL of a plan: an entry of a node's "state", or with {@code node} -1 the job-wide one. */
    private record Setting(int plan, int node, int position, long ttl) {}

    /** {@code setting} is -1 if none governs it. {@code byTimers} is for an operator that clears idle keys by itself. */
    record State(String name, String kind, boolean namespaced, int setting, boolean byTimers, long fixedTtl) {}

    final Script script;
    /** The ids of the operators that keep state, inputs first, and the states of each. */
    final List<String> keyed = new ArrayList<>();
    final List<List<State>> states = new ArrayList<>();
    private final List<Setting> settings = new ArrayList<>();
    private final List<Node> operators = new ArrayList<>();

    PlannedJob(Script script) throws Exception {
        this.script = script;
        for (int plan = 0; plan < script.plans.size(); plan++) {
            settings.add(new Setting(plan, -1, 0, script.plans.get(plan).jobWideTtl()));
            for (JsonNode node : script.plans.get(plan).json().get("nodes")) {
                for (int position = 0; position < node.path("state").size(); position++) {
                    JsonNode state = node.get("state").get(position);
                    long ttl = TimeUtils.parseDuration(state.get("ttl").asText()).toMillis();
                    settings.add(new Setting(plan, node.get("id").asInt(), position, ttl));
                }
            }
        }
        findStates();
    }

    /** Which states an operator has can depend on whether it has a TTL, but it has none that it lacks with one. */
    private void findStates() throws Exception {
        Map<Node, Map<StateDescriptor<?, ?>, Boolean>> declared = new HashMap<>();
        Dataflow marked = new Dataflow(this, LongStream.range(0, settings.size()).map(setting -> FIRST_MARKER + setting).toArray());
        marked.open(0, (node, backend) -> new SqlLog(backend, () -> 0, null, (descriptor, namespaced) -> {
            declared.computeIfAbsent(node, first -> new LinkedHashMap<>()).put(descriptor, namespaced);
            return 0;
        }));
        for (Node node : marked.nodes.stream().filter(declared::containsKey).toList()) {
            int byTimers = settingOf(Internals.retentionByTimers(node.operator));
            List<State> own = new ArrayList<>();
            declared.get(node).forEach((descriptor, namespaced) -> {
                long ttl = descriptor.getTtlConfig().isEnabled() ? Release.ttlMs(descriptor.getTtlConfig()) : 0;
                boolean isByTimers = ttl == 0 && byTimers >= 0;
                own.add(new State(descriptor.getName(), descriptor.getType().name().toLowerCase(Locale.ROOT), namespaced,
                        isByTimers ? byTimers : settingOf(ttl), isByTimers, settingOf(ttl) < 0 ? ttl : 0));
            });
            keyed.add(node.id());
            states.add(own);
            operators.add(node);
        }
        marked.close();
    }

    private int settingOf(long ttl) {
        return ttl >= FIRST_MARKER && ttl < FIRST_MARKER + settings.size() ? (int) (ttl - FIRST_MARKER) : -1;
    }

    long[] noTtls() {
        return new long[settings.size()];
    }

    /** {@code ttls} has one for each setting, and 0 is none. */
    List<Script.Translated> translate(long[] ttls) {
        return IntStream.range(0, script.plans.size()).mapToObj(plan -> {
            ObjectNode json = script.plans.get(plan).json().deepCopy();
            long jobWide = 0;
            for (int index = 0; index < ttls.length; index++) {
                Setting setting = settings.get(index);
                if (setting.plan == plan && setting.node < 0) {
                    jobWide = ttls[index];
                } else if (setting.plan == plan) {
                    ((ObjectNode) nodeOf(json, setting.node).get("state").get(setting.position)).put("ttl", ttls[index] + " ms");
                }
            }
            // A lookup is answered at once here, and to ask again would only wait by the wall clock.
            json.get("nodes").forEach(node -> ((ObjectNode) node).remove(List.of("retryOptions")));
            json.get("nodes").forEach(node -> ((ObjectNode) node).remove(node.has("temporalTable") ? "asyncOptions" : ""));
            return script.translate(script.plans.get(plan), json, jobWide);
        }).toList();
    }

    private static JsonNode nodeOf(JsonNode plan, int id) {
        for (JsonNode node : plan.get("nodes")) {
            if (node.get("id").asInt() == id) {
                return node;
            }
        }
        throw new IllegalArgumentException("the plan has no node " + id);
    }

    /** The index of the table that a sink's node writes. */
    int sinkOf(Node node) {
        String identifier = nodeOf(script.plans.get(node.plan).json(), node.planNode).at("/dynamicTableSink/table/identifier").asText();
        return script.connectors.sinks.stream().filter(table -> table.id.asSerializableString().equals(identifier))
                .findFirst().orElseThrow(() -> new IllegalArgumentException("the plan's sink is no table of a catalog")).index;
    }

    ObjectNode describe() {
        ObjectNode description = script.describe();
        description.putArray("tables").addAll(script.connectors.sources.stream().map(Table::describe).toList());
        description.putArray("sinks").addAll(script.connectors.sinks.stream().map(Table::describe).toList());
        ArrayNode list = description.putArray("settings");
        settings.forEach(setting -> list.addObject().put("plan", setting.plan).put("node", setting.node < 0 ? null : setting.node)
                .put("ttl_ms", setting.ttl));
        ArrayNode stateful = description.putArray("operators");
        for (int index = 0; index < operators.size(); index++) {
            Node node = operators.get(index);
            ArrayNode own = stateful.addObject().put("plan", node.plan).put("node", node.planNode).put("name", node.name).putArray("states");
            states.get(index).forEach(state -> own.addObject().put("name", state.name).put("kind", state.kind)
                    .put("is_namespaced", state.namespaced).put("setting", state.setting < 0 ? null : state.setting)
                    .put("is_by_timers", state.byTimers).put("fixed_ttl_ms", state.fixedTtl));
        }
        return description;
    }
}
