import org.apache.flink.table.functions.ScalarFunction;

/** A user's function, for --jar. */
public final class CountChar extends ScalarFunction {
    private static final long serialVersionUID = 1L;

    public long eval(String text, String wanted) {
        return text.chars().filter(character -> character == wanted.charAt(0)).count();
    }
}
