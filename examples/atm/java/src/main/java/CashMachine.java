import java.util.ArrayDeque;
import java.util.Queue;

/** A small cash machine. With ATM_FAULT=1 it pays out although the bank declines, which breaks ATM-2. */
final class CashMachine {
    private static final int NOTE = 100;
    private static final int TRIES = 3;

    private enum Phase { IDLE, PIN, MENU, BANK }

    /** Something that a device of the machine does. */
    record Output(String device, Object content) {}

    final Queue<Output> outputs = new ArrayDeque<>();
    private final boolean faulty = "1".equals(System.getenv("ATM_FAULT"));
    private Phase phase = Phase.IDLE;
    private String pin;
    private int wrong;
    private long amount;

    void insertCard(String pinOfCard) {
        if (phase == Phase.IDLE) {
            pin = pinOfCard;
            wrong = 0;
            enter(Phase.PIN, "screen", "Enter your PIN");
        }
    }

    void enterPin(String typed) {
        if (phase != Phase.PIN) {
            return;
        }
        if (typed.equals(pin)) {
            enter(Phase.MENU, "screen", "Choose an amount");
        } else if (++wrong < TRIES) {
            enter(Phase.PIN, "screen", "Enter your PIN");
        } else {
            enter(Phase.IDLE, "slot", "retain");
        }
    }

    void withdraw(long wanted) {
        if (phase != Phase.MENU) {
            return;
        }
        if (wanted <= 0 || wanted % NOTE != 0) {
            enter(Phase.MENU, "screen", "Multiples of " + NOTE + " only");
        } else {
            amount = wanted;
            enter(Phase.BANK, "line", amount);
        }
    }

    void bankAnswers(boolean approved) {
        if (phase != Phase.BANK) {
            return;
        }
        if (approved || faulty) {
            enter(Phase.MENU, "dispenser", amount);
        } else {
            enter(Phase.MENU, "screen", "Not enough money");
        }
    }

    void lineTimesOut() {
        if (phase == Phase.BANK) {
            enter(Phase.MENU, "screen", "The bank does not answer");
        }
    }

    void done() {
        if (phase == Phase.MENU) {
            enter(Phase.IDLE, "slot", "eject");
        }
    }

    private void enter(Phase next, String device, Object content) {
        phase = next;
        outputs.add(new Output(device, content));
    }
}
