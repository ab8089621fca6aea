import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Map;
import java.util.Queue;

/** A system that says whatever a test makes it say, and definitions that slip on request. */
class StepDefinitions {
    private Queue<String> queue;

    void reset() {
        queue = new ArrayDeque<>();
    }

    Object listen(double seconds) throws InterruptedException {
        if ("drone".equals(queue.peek())) {
            Thread.sleep(10);
            return "beep";
        }
        if (queue.remove("pause")) {
            Thread.sleep(100);
        }
        return queue.poll();
    }

    @Step("Play: Rig: makes it say {script}")
    void makesItSay(Map<String, Object> args) throws IOException {
        switch ((String) args.get("script")) {
            case "assertion" -> throw new AssertionError();
            case "exception" -> throw new IOException("unplugged");
            case "" -> {}
            default -> Collections.addAll(queue, args.get("script").toString().split(" "));
        }
    }

    @Step("#shows")
    Object shows(String said) {
        return switch (said) {
            case "one" -> Map.of("n", 1);
            case "decimal" -> Map.of("n", new BigDecimal("1.0"));
            case "two" -> Map.of("n", 2);
            case "true" -> Map.of("n", true);
            case "text" -> Map.of("n", "1");
            case "null" -> Collections.singletonMap("n", null);
            case "sum" -> Map.of("n", 0.1 + 0.2);
            case "nothing" -> Map.of();
            case "misspelt" -> Map.of("n", 1, "m", 1);
            case "forgotten" -> null;
            default -> false;
        };
    }

    @Step("Play: System: is busy")
    boolean isBusy(String said) {
        return said.equals("busy");
    }

    @Step("unasked: System: beeps")
    boolean beeps(String said) {
        return said.equals("beep");
    }

    @Step("unasked: System: restarts")
    boolean restarts(String said) {
        return said.equals("restart");
    }
}
