package shelflife;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.operations.CreateTableASOperation;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.util.TimeUtils;

/** A script's statements, carried out as the SQL client would, but each job is only compiled to a plan. */
final class Script {
    static final String TTL = "table.exec.state.ttl";
    /** One thread runs every operator, and a watermark follows every event, with no timer. */
    private static final Map<String, String> RUNTIME = Map.of(
            "parallelism.default", "1", "pipeline.operator-chaining.enabled", "false", "pipeline.auto-watermark-interval", "0");
    /** Flink's planner keeps counters in static fields. */
    private static final Object PLANNER = new Object();

    /** One job of the script, with the options that were set when it was reached. */
    record Plan(ObjectNode json, Map<String, String> options, int line) {
        long jobWideTtl() {
            return TimeUtils.parseDuration(options.getOrDefault(TTL, "0")).toMillis();
        }
    }

    final List<Plan> plans = new ArrayList<>();
    final Connectors connectors;
    private final List<String> nonDeterministic = new ArrayList<>();
    private final Map<String, String> options = new TreeMap<>();
    private final StreamExecutionEnvironment environment = new StreamExecutionEnvironment(Configuration.fromMap(RUNTIME));
    private final TableEnvironmentImpl tables;
    private final String flink;

    Script(JsonNode request) {
        flink = request.get("flink").asText();
        connectors = new Connectors(request.path("pushes_watermarks").asBoolean());
        synchronized (PLANNER) {
            tables = (TableEnvironmentImpl) StreamTableEnvironment.create(environment);
            tables.loadModule("shelflife", connectors);
            for (JsonNode step : request.get("steps")) {
                try {
                    carryOut(step);
                } catch (Exception | LinkageError | AssertionError | StackOverflowError fault) {
                    throw fault instanceof SqlError known ? known : SqlError.inStatement(step.path("line").asInt(), fault);
                }
            }
        }
    }

    private void carryOut(JsonNode step) throws IOException, ReflectiveOperationException {
        String text = step.path("text").asText();
        switch (step.get("kind").asText()) {
            case "options" -> {
                options.clear();
                step.get("options").fieldNames().forEachRemaining(name -> options.put(name, step.get("options").get(name).asText()));
                configure(options);
            }
            case "catalog" -> tables.registerCatalog(text, new GenericInMemoryCatalog(text));
            case "function" -> {
                Object function = Class.forName(step.get("class").asText()).getConstructor().newInstance();
                if (function instanceof FunctionDefinition definition && !definition.isDeterministic()) {
                    nonDeterministic.add(step.get("name").asText());
                }
                tables.executeSql(text);
            }
            case "definition" -> tables.executeSql(text);
            case "plan" -> add(text, step);
            default -> {
                List<ModifyOperation> inserts = new ArrayList<>();
                step.get("statements").forEach(statement -> inserts.add(insertOf(statement)));
                add(tables.getPlanner().compilePlan(inserts).asJsonString(), step);
            }
        }
    }

    private void add(String plan, JsonNode step) throws IOException {
        plans.add(new Plan((ObjectNode) Json.MAPPER.readTree(plan), new TreeMap<>(options), step.get("line").asInt()));
    }

    private void configure(Map<String, String> wanted) {
        Configuration own = tables.getConfig().getConfiguration();
        own.keySet().forEach(own::removeKey);
        own.setString("table.local-time-zone", "UTC");
        wanted.forEach(own::setString);
    }

    private ModifyOperation insertOf(JsonNode statement) {
        String text = statement.get("text").asText();
        try {
            Operation operation = tables.getParser().parse(text).get(0);
            if (operation instanceof CreateTableASOperation create) {
                tables.executeInternal(create.getCreateTableOperation());
                return create.toSinkModifyOperation(tables.getCatalogManager());
            } else if (operation instanceof QueryOperation query) {
                String name = plans.isEmpty() ? "result" : "result_" + (plans.size() + 1);
                Schema schema = Schema.newBuilder().fromRowDataType(query.getResolvedSchema().toSourceRowDataType()).build();
                tables.createTable("`" + name + "`", TableDescriptor.forConnector("print").schema(schema).build());
                return (ModifyOperation) tables.getParser().parse("INSERT INTO `" + name + "` " + text).get(0);
            }
            return (ModifyOperation) operation;
        } catch (RuntimeException fault) {
            throw SqlError.inStatement(statement.get("line").asInt(), fault);
        }
    }

    /** A plan's operators, and the source that each source node stands for. */
    record Translated(StreamGraph graph, Map<Integer, SourceNode> sources) {}

    /** {@code json} is the plan with other TTLs. The job-wide one is for operators that have none of their own in a plan. */
    Translated translate(Plan plan, ObjectNode json, long jobWideTtl) {
        synchronized (PLANNER) {
            try {
                configure(plan.options);
                tables.getConfig().set(TTL, jobWideTtl + "ms");
                Map<Integer, SourceNode> sources = connectors.startRestoring();
                List<Transformation<?>> transformations =
                        tables.getPlanner().translatePlan(tables.getPlanner().loadPlan(PlanReference.fromJsonString(json.toString())));
                return new Translated(environment.generateStreamGraph(transformations), sources);
            } catch (IOException | RuntimeException fault) {
                throw SqlError.inStatement(plan.line, fault);
            }
        }
    }

    ObjectNode describe() {
        ObjectNode description = Json.object().put("flink", flink).putPOJO("non_deterministic", nonDeterministic);
        ArrayNode list = description.putArray("plans");
        plans.forEach(plan -> list.addObject().set("json", plan.json));
        return description;
    }
}
