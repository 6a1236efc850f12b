import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.RocksDB;

/**
 * Tries what `shelflife export` wrote, for scripts/compare-exports.
 *
 * <pre>
 * run Exports configs    prints the settings of the class StateTtl, which FLINK_JARS must hold
 * run Exports sql FILE   runs the statements on a loopback MiniCluster
 * </pre>
 */
public final class Exports {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("configs")) {
            printConfigs(Class.forName("StateTtl"));
        } else {
            runSql(Files.readString(Path.of(args[1])));
        }
        System.exit(0);
    }

    @SuppressWarnings("unchecked")
    private static void printConfigs(Class<?> exported) throws Exception {
        for (var entry : ((Map<List<String>, StateTtlConfig>) exported.getField("CONFIGS").get(null)).entrySet()) {
            StateTtlConfig config = entry.getValue();
            var cleanup = config.getCleanupStrategies();
            var incremental = cleanup.getIncrementalCleanupStrategy();
            var filter = cleanup.getRocksdbCompactFilterCleanupStrategy();
            Duration period = filter == null ? null : filter.getPeriodicCompactionTime();
            System.out.println(String.join("/", entry.getKey()) + "\t" + String.join(" ",
                    "" + config.getTimeToLive().toMillis(), "" + config.getUpdateType(), "" + config.getStateVisibility(),
                    "snapshot=" + cleanup.inFullSnapshot(), "background=" + cleanup.isCleanupInBackground(),
                    "incremental=" + (incremental == null ? null : incremental.getCleanupSize() + "," + incremental.runCleanupForEveryRecord()),
                    "filter=" + (filter == null ? null : filter.getQueryTimeAfterNumEntries() + "," + (period == null ? null : period.toMillis()))));
        }
        for (Class<?> factory : exported.getClasses()) {
            RocksDB.loadLibrary();
            Method create = factory.getMethod("createColumnOptions", ColumnFamilyOptions.class, Collection.class);
            var options = (ColumnFamilyOptions) create.invoke(factory.getConstructor().newInstance(), new ColumnFamilyOptions(), new ArrayList<>());
            System.out.println("factory\t" + options.periodicCompactionSeconds() + " " + options.numLevels());
        }
    }

    private static void runSql(String text) throws Exception {
        Configuration config = new Configuration();
        for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
            config.setString(key, "127.0.0.1");
        }
        config.setString("parallelism.default", "1");
        config.setString("restart-strategy.type", "none");
        TableEnvironment tables = TableEnvironment.create(config);
        String[] parts = text.replaceAll("(?m)^--.*", "").split("(?=EXECUTE STATEMENT SET)");
        for (String statement : parts[0].strip().split(";(\n|$)")) {
            // SET belongs to the SQL client, so the API does not take it.
            Matcher set = Pattern.compile("SET '(.*)' = '(.*)'").matcher(statement.strip());
            if (set.matches()) {
                tables.getConfig().set(set.group(1), set.group(2));
            } else {
                tables.executeSql(statement);
            }
        }
        tables.executeSql(parts[1]).await();
    }
}
