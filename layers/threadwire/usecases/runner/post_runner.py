"""The runner of `outbox`: it delivers the posts that had to wait, and never calls an agent."""

from threadwire.core.turn import timers
from threadwire.core.turn.timers import TimerKind
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.display import Display
from threadwire.usecases.runner.held_thread import OUTBOX_PATIENCE, HeldThread


def run_posts(services: Services, held: HeldThread) -> None:
    state, display = held.state, Display(services, held.state, held.guard)
    try:
        while True:
            held.catch_up()
            if not state.leaving and display.tidy():
                continue
            post_time, timer = display.next_time(), timers.next_timer(state)
            has_turn_work = timer and (timer.is_worth_a_runner(state.now) or timer.kind is TimerKind.FREE_SLOT)
            if post_time and post_time < min(state.now + OUTBOX_PATIENCE, held.leaves_at) and not has_turn_work:
                held.flush()
                held.mailbox.get(post_time - services.runtime.now())
            elif held.let_go(post_time):
                return
    finally:
        display.close()
