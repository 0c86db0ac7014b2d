"""The choice between lockstep and one thread, on machines whose clocks are made up."""

import pytest

from bpnn.engine.solvers.descent import ThreadTuner

STEPS = 100_000
ALONE = 1e-5  # seconds a step


def seconds_taken(lockstep_seconds):
    """`lockstep_seconds` gives the time of a call from its steps, and from the steps done so far."""
    tuner = ThreadTuner(most_workers=2, full_steps=2000)
    done = total = 0
    while done < STEPS:
        shift = tuner.next_call()
        seconds = shift.steps * ALONE if shift.workers == 1 else lockstep_seconds(shift.steps, done)
        tuner.record(shift, seconds)
        done += shift.steps
        total += seconds
    return total * STEPS / done


def test_an_idle_machine_gets_nearly_the_whole_gain():
    assert seconds_taken(lambda steps, _: 2e-4 + steps * ALONE / 2) < 0.52 * STEPS * ALONE


def test_threads_that_start_slowly_are_not_blamed():
    def lockstep(steps, done):
        return steps * ALONE / 2 + (0.01 if done < 32 else 0)

    assert seconds_taken(lockstep) < 0.52 * STEPS * ALONE


@pytest.mark.parametrize("slowdown", [1.3, 4, 50])
def test_a_busy_machine_loses_little(slowdown):
    assert seconds_taken(lambda steps, _: steps * ALONE * slowdown) < 1.07 * STEPS * ALONE


def test_lockstep_returns_once_the_machine_is_free():
    assert seconds_taken(lambda steps, done: steps * ALONE * (4 if done < STEPS / 5 else 0.5)) < 0.65 * STEPS * ALONE
