import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.opentest4j.TestAbortedException;

/** A system that gives the answers of a row, and definitions that slip where it says so. */
class Puppet {
    private static final UsecastJson EMPTY = new UsecastJson(Map.of());
    private static final UsecastJson CASES = readCases();

    private final Queue<UsecastJson> unheard = new ArrayDeque<>();
    private final List<UsecastJson> toCome = new ArrayList<>();
    private UsecastJson row = EMPTY;
    private long askedAt;

    void reset() {}

    Object listen(double seconds) throws Exception {
        slipOf("listen");
        int lane = client();
        UsecastJson answer = unheard.stream().filter(each -> isFor(lane, each)).findFirst().orElse(null);
        if (answer == null || seconds < answer.number("if_given", 0)) {
            return null;
        }
        if ((System.nanoTime() - askedAt) / 1e9 < answer.number("repeats_for", 0)) {
            sleep(0.01);
            return answer;
        }
        sleep(answer.number("takes", 0));
        unheard.remove(answer);
        return answer;
    }

    /** It is -1 where one stream serves all lanes. */
    private int client() {
        return row.objects("answers").stream().anyMatch(answer -> answer.has("lane")) ? Usecast.lane() : -1;
    }

    private static boolean isFor(int client, UsecastJson answer) {
        return answer.number("lane", -1) == client;
    }

    void askAgain() throws Exception {
        slipOf("ask again");
        toCome.stream().limit(1).filter(answer -> isFor(client(), answer)).forEach(unheard::add);
        if (toCome.size() > 1 && (System.nanoTime() - askedAt) / 1e9 >= toCome.get(1).number("not_until", 0)) {
            toCome.remove(0);
        }
    }

    Object stimulate(String name, String text, Map<String, Object> values) throws Exception {
        UsecastJson told = object(row, "told");
        boolean isAsTold = Usecast.lane() == told.number("lane", 0) && Usecast.takes() == told.number("takes", 0);
        if (row.has("told") && !isAsTold) {
            throw new AssertionError("it was told the lane " + Usecast.lane() + " and the time " + Usecast.takes());
        }
        if (!values.isEmpty() && !values.equals(object(row, "sent").fields())) {
            throw new AssertionError("it was sent " + values);
        }
        if (text.equals("asks")) {
            row = object(CASES, name);
            toCome.addAll(row.objects("asked_again"));
            sleep(row.number("asking_takes", 0));
        }
        unheard.addAll(row.objects(text.equals("asks") ? "answers" : "answers_again"));
        askedAt = System.nanoTime();
        return slipOf(text).get("returns");
    }

    Object recognise(String text, Object said) throws Exception {
        UsecastJson slip = slipOf(text);
        UsecastJson answer = (UsecastJson) said;
        if (answer.text("says").equals(slip.get("also_knows"))) {
            return true;
        }
        if (!answer.text("says").equals(text)) {
            return false;
        }
        if (slip.has("returns")) {
            return slip.get("returns") instanceof UsecastJson object ? object.fields() : slip.get("returns");
        }
        Map<String, Object> values = new HashMap<>(object(answer, "values").fields());
        if (slip.has("converts")) {
            values.replaceAll((name, value) -> convert(slip.text("converts"), value));
        }
        return values;
    }

    /** How the row's definition of a step slips. One that throws does so here. */
    private UsecastJson slipOf(String text) throws IOException {
        UsecastJson slip = object(object(row, "definitions"), text);
        return switch (slip.has("raises") ? slip.text("raises") : "") {
            case "assertion" -> throw new AssertionError("as the row says");
            case "exception" -> throw new IOException("as the row says");
            case "inconclusive" -> throw new TestAbortedException("as the row says");
            case "skeleton" -> throw new UnsupportedOperationException("as the row says");
            default -> slip;
        };
    }

    private static Object convert(String kind, Object value) {
        return switch (kind) {
            case "exact" -> new BigDecimal(value + ".0");
            case "nan" -> Double.NaN;
            case "date" -> LocalDate.ofEpochDay((Long) value);
            case "set" -> new HashSet<>((List<?>) value);
            default -> throw new IllegalArgumentException(kind);
        };
    }

    private static UsecastJson object(UsecastJson parent, String name) {
        return parent.has(name) ? (UsecastJson) parent.get(name) : EMPTY;
    }

    private static void sleep(double seconds) throws InterruptedException {
        Thread.sleep(Math.round(seconds * 1000));
    }

    private static UsecastJson readCases() {
        try {
            return object(UsecastJson.parse(Files.readString(Path.of("puppet.json"))), "cases");
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
