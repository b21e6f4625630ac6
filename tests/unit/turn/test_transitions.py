"""The table of a turn's phases."""

from itertools import product

import pytest

from tests.manual.pages import page, rows
from threadwire.core.turn.transitions import TRANSITIONS, IllegalMove, Move, Phase, after


def reachable(start, without=()):
    found, edge = set(), {start}
    while edge := {to for phase in edge for move, to in TRANSITIONS[phase].items() if move not in without} - found:
        found |= edge
    return found


def test_every_phase_can_be_reached():
    assert reachable(Phase.WAITING) == set(Phase)


def test_any_move_that_is_not_in_the_table_raises():
    illegal = [(phase, move) for phase, move in product(Phase, Move) if move not in TRANSITIONS[phase]]
    assert (Phase.SENDING, Move.SEND) in illegal and (Phase.ANSWERING, Move.SEND) in illegal
    for phase, move in illegal:
        with pytest.raises(IllegalMove):
            after(phase, move)


def test_a_message_is_sent_again_only_once_it_is_known_not_to_have_been_taken():
    assert Phase.SENDING not in reachable(Phase.SENDING, without={Move.NOT_TAKEN, Move.RESTART})


def test_no_answer_is_sent_without_a_decision():
    assert Phase.ANSWERING not in reachable(Phase.WAITING, without={Move.DECIDE})


def test_the_architecture_page_shows_the_table():
    shown = {
        tuple(row[column].strip("`") for column in ("Phase", "Move", "Next"))
        for row in rows(page("design/architecture.md"), "Move")
    }
    assert shown == {(phase, move, to) for phase, moves in TRANSITIONS.items() for move, to in moves.items()}
