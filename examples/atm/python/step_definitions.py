"""Step definitions for models/atm.usage. pytest, behave and the adapter all use these."""

from cash_machine import CashMachine, Output
from usecast_runtime import step

PIN = "4711"


def reset() -> CashMachine:
    return CashMachine()


def listen(machine: CashMachine, seconds: float) -> Output | None:
    # The machine answers before its methods return, so there is nothing to wait for.
    return machine.outputs.popleft() if machine.outputs else None


@step("Customer: inserts the card")
def inserts_card(machine: CashMachine) -> None:
    machine.insert_card(PIN)


@step("System: asks for the PIN")
def asks_for_pin(machine: CashMachine, said: Output) -> bool:
    return said == Output("screen", "Enter your PIN")


@step("Customer: enters the right PIN")
def enters_right_pin(machine: CashMachine) -> None:
    machine.enter_pin(PIN)


@step("Customer: enters a wrong PIN")
def enters_wrong_pin(machine: CashMachine) -> None:
    machine.enter_pin("0000")


@step("System: shows the menu")
def shows_menu(machine: CashMachine, said: Output) -> bool:
    return said == Output("screen", "Choose an amount")


@step("System: keeps the card")
def keeps_card(machine: CashMachine, said: Output) -> bool:
    return said == Output("slot", "retain")


@step("Customer: asks for {amount}")
def asks_for(machine: CashMachine, amount: int) -> None:
    machine.withdraw(amount)


@step("System: asks for a multiple of 100")
def asks_for_multiple(machine: CashMachine, said: Output) -> bool:
    return said == Output("screen", "Multiples of 100 only")


@step("System: requests {amount}")
def requests(machine: CashMachine, said: Output) -> dict[str, str | int] | bool:
    return said.device == "line" and {"amount": said.content}


@step("Bank: approves")
def approves(machine: CashMachine) -> None:
    machine.bank_answers(approved=True)


@step("Bank: declines")
def declines(machine: CashMachine) -> None:
    machine.bank_answers(approved=False)


@step("Bank: does not answer")
def does_not_answer(machine: CashMachine) -> None:
    machine.line_times_out()


@step("System: pays out {amount}")
def pays_out(machine: CashMachine, said: Output) -> dict[str, str | int] | bool:
    return said.device == "dispenser" and {"amount": said.content}


@step("System: refuses the amount")
def refuses_amount(machine: CashMachine, said: Output) -> bool:
    return said == Output("screen", "Not enough money")


@step("System: reports a time-out")
def reports_time_out(machine: CashMachine, said: Output) -> bool:
    return said == Output("screen", "The bank does not answer")


@step("Customer: presses Done")
def presses_done(machine: CashMachine) -> None:
    machine.done()


@step("System: returns the card")
def returns_card(machine: CashMachine, said: Output) -> bool:
    return said == Output("slot", "eject")
